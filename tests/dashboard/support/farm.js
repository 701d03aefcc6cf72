import {execFile, spawn} from 'node:child_process';
import {once} from 'node:events';
import {mkdirSync, mkdtempSync, rmSync, writeFileSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {dirname, join, resolve} from 'node:path';
import {createInterface} from 'node:readline';
import {promisify} from 'node:util';

const PROGRAM = resolve(process.env.KILN_PROGRAM ?? 'build/release/kiln');

/** Resolves to the first line of JSON that satisfies `isWanted`. */
function awaitLine(child, stream, isWanted) {
  const seen = [];
  return new Promise((succeed, fail) => {
    createInterface({input: stream}).on('line', (line) => {
      seen.push(line);
      if (line.startsWith('{') && isWanted(JSON.parse(line))) succeed(JSON.parse(line));
    });
    child.on('close', () => fail(new Error(`${child.spawnargs.join(' ')} ended, having said:\n${seen.join('\n')}`)));
  });
}

async function kill(child) {
  if (child.kill('SIGKILL')) await once(child, 'exit');
}

/** A coordinator and workers as real processes on loopback, each with a home of its own. */
export class Farm {
  folder = mkdtempSync(join(tmpdir(), 'kiln-dashboard-'));
  server;
  /** What the coordinator has logged. */
  log = '';
  #addresses = {listen: '127.0.0.1:0', http: '127.0.0.1:0'};
  #children = [];
  #command;

  /** The launcher's words come before each of the farm's commands. */
  constructor(launcher = []) {
    this.#command = [...launcher, PROGRAM];
  }

  get origin() {
    return `http://${this.#addresses.http}`;
  }

  joinFile(role) {
    return join(this.folder, `server/join/${role}.json`);
  }

  /** It listens where it did before. */
  async startServer(variables) {
    const {listen, http} = this.#addresses;
    const server = (this.server = this.#start('server', ['server', '--listen', listen, '--http', http], variables));
    server.stderr.on('data', (text) => (this.log += text));
    const [serving, ready] = await Promise.all(['serving', 'coordinator ready'].map((start) =>
      awaitLine(server, server.stderr, ({message}) => message.startsWith(start))));
    this.#addresses = {listen: ready.address, http: serving.address};
  }

  killServer() {
    return kill(this.server);
  }

  async addWorker(threads = 1, ...options) {
    const words = ['worker', '--farm', this.joinFile('worker'), '--threads', String(threads), ...options];
    const child = this.#start(`worker${this.#children.length}`, words);
    const {name} = await awaitLine(child, child.stderr, ({message}) => message === 'joined the farm');
    return {name, child};
  }

  /** Resolves to what `kiln dashboard` prints. */
  invite(...options) {
    const child = this.#start('client', ['dashboard', '--farm', this.joinFile('client'), ...options]);
    return awaitLine(child, child.stdout, () => true);
  }

  /** As a service, with no person's token. */
  async startGateway({listen = '127.0.0.1:0', variables} = {}) {
    const child = this.#start('gateway', ['dashboard', '--no-link', '--farm', this.joinFile('worker'), '--listen', listen], variables);
    const {url} = await awaitLine(child, child.stderr, ({message}) => message === 'gateway ready');
    return {origin: url, child, kill: () => kill(child)};
  }

  /** Resolves to their join file. */
  async addPerson(name, role) {
    await this.ask('user', 'add', name, '--role', role, '-o', `${name}.json`);
    return join(this.folder, `${name}.json`);
  }

  /** Returns its path. */
  write(name, content) {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), {recursive: true});
    writeFileSync(path, content.constructor === Object ? JSON.stringify(content) : content);
    return path;
  }

  /** Resolves to what `kiln dashboard` asks a desktop to open. */
  async openOnDesktop() {
    writeFileSync(join(this.folder, 'xdg-open'), '#!/bin/sh\necho "$1"\n', {mode: 0o700});
    const {cwd, env} = this.#options('client');
    const words = ['dashboard', '--farm', this.joinFile('client')];
    const {stdout} = await promisify(execFile)(PROGRAM, words, {cwd, env: {...env, DISPLAY: ':none', PATH: cwd}});
    return stdout.split('\n').find((line) => line.startsWith('/'));
  }

  async run(home, ...words) {
    const [program, ...rest] = [...this.#command, ...words, '--json'];
    const {stdout} = await promisify(execFile)(program, rest, this.#options(home));
    return JSON.parse(stdout);
  }

  /** Runs a client's command, and resolves to its JSON. */
  ask(...words) {
    return this.run('client', ...words.map(String), '--farm', this.joinFile('client'));
  }

  /** Resolves to the job's id. */
  async submit(name, job, ...options) {
    this.write(name, job);
    return (await this.ask(job.kind === 'terrain' ? 'bake' : 'render', name, '--detach', ...options)).id;
  }

  async close() {
    await Promise.all(this.#children.map(kill));
    rmSync(this.folder, {recursive: true});
  }

  #options(home, variables) {
    const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('KILN_'));
    return {cwd: this.folder, env: {...Object.fromEntries(inherited), ...variables, KILN_HOME: join(this.folder, home)}};
  }

  #start(home, words, variables) {
    const [program, ...rest] = [...this.#command, ...words, '--json'];
    const child = spawn(program, rest, this.#options(home, variables));
    this.#children.push(child);
    return child;
  }
}
