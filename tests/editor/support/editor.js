import {execFile, spawn} from 'node:child_process';
import {once} from 'node:events';
import {mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join, resolve} from 'node:path';
import {createInterface} from 'node:readline';
import {promisify} from 'node:util';

const PROGRAM = resolve(process.env.KILN_PROGRAM ?? 'build/release/kiln');

/** A real `kiln edit`, with a job's folder and a cache of its own. */
export class Editor {
  root = mkdtempSync(join(tmpdir(), 'kiln-editor-'));
  folder = join(this.root, 'job');
  #options = {cwd: this.folder, env: {...process.env, KILN_HOME: join(this.root, 'home'), KILN_FARM: ''}};
  #children = [];
  #server;

  constructor() {
    mkdirSync(this.folder);
  }

  /** A job is text, or else an object. */
  write(name, content) {
    writeFileSync(join(this.folder, name), typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 2));
  }

  read(name = 'job.json') {
    return readFileSync(join(this.folder, name), 'utf8');
  }

  /** Runs another command in the job's folder. */
  run(...words) {
    return promisify(execFile)(PROGRAM, words, this.#options);
  }

  /** Starts a command that lasts until close(). */
  launch(...words) {
    const child = spawn(PROGRAM, words, {...this.#options, stdio: ['ignore', 'pipe', 'ignore']});
    this.#children.push({child, exit: once(child, 'exit')});
    return child;
  }

  /** Returns the link that signs a browser in. */
  async start(name = 'job.json') {
    this.#server = this.launch('edit', name, '--no-browser', '--json');
    for await (const line of createInterface(this.#server.stdout)) {
      const {url} = JSON.parse(line);
      this.origin = new URL(url).origin;
      return url;
    }
    throw new Error('kiln edit printed no link');
  }

  get pid() {
    return this.#server.pid;
  }

  async stop(signal = 'SIGTERM') {
    this.#server.kill(signal);
    await this.#children.find(({child}) => child === this.#server).exit;
  }

  /** The heights in a baked file, as GDAL reads them. */
  async heightsIn(name) {
    const raw = join(this.root, 'heights.bin');
    await promisify(execFile)('gdal_translate', ['-q', '-b', '1', '-ot', 'Float32', '-of', 'ENVI', join(this.folder, name), raw]);
    return readFileSync(raw);
  }

  async close() {
    for (const {child} of this.#children) child.kill('SIGKILL');
    await Promise.all(this.#children.map(({exit}) => exit));
    rmSync(this.root, {recursive: true});
  }
}
