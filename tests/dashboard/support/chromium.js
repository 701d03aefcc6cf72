import {existsSync} from 'node:fs';
import {delimiter, join} from 'node:path';

export function onPath(program) {
  const found = process.env.PATH.split(delimiter).map((folder) => join(folder, program)).find(existsSync);
  if (!found) throw new Error(`There is no ${program} on the PATH; scripts/test installs it.`);
  return found;
}

export const launchOptions = {
  executablePath: onPath('chromium'),
  // No name resolves but this one, which stands for a name that has been rebound to loopback. The last address is in
  // a test's own network namespace.
  args: ['--disable-gpu', '--disable-quic',
    '--host-resolver-rules=MAP rebound.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 10.77.0.2'],
};
