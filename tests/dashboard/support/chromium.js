import {existsSync} from 'node:fs';
import {delimiter, join} from 'node:path';

const executablePath = process.env.PATH.split(delimiter).map((folder) => join(folder, 'chromium')).find(existsSync);
if (!executablePath) throw new Error('There is no chromium on the PATH; scripts/test installs it.');

export const launchOptions = {
  executablePath,
  // No name resolves but this one, which stands for a name that has been rebound to loopback.
  args: ['--disable-gpu', '--disable-quic',
    '--host-resolver-rules=MAP rebound.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
};
