import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { binary } from './binaries.ts';
import type { Program } from './binaries.ts';
import { until } from './until.ts';

const running = new Set<ChildProcess>();
process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL');
});

/** A port of 127.0.0.1 that was free a moment ago. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** One server process, logging to a file in `dir`. */
export class Daemon {
  readonly logFile: string;
  private readonly name: Program;
  private readonly child: ChildProcess;
  private readonly exited: Promise<void>;

  constructor(name: Program, flags: readonly string[], dir: string) {
    this.name = name;
    this.logFile = join(dir, `${name}.log`);
    const log = openSync(this.logFile, 'w');
    this.child = spawn(binary(name), flags, { stdio: ['ignore', log, log] });
    closeSync(log);
    running.add(this.child);
    this.exited = new Promise<void>((resolve) => {
      this.child.once('exit', () => resolve()).once('error', () => resolve());
    }).then(() => void running.delete(this.child));
  }

  log(): string {
    return readFileSync(this.logFile, 'utf8');
  }

  /** Waits for `isReady`, but fails at once, with the end of the log, if the process dies first. */
  async ready(isReady: () => boolean | Promise<boolean>): Promise<this> {
    try {
      await until(async () => !running.has(this.child) || (await isReady()), { what: `${this.name} to start` });
      if (!running.has(this.child)) throw new Error('it exited');
      return this;
    } catch (cause) {
      await this.stop();
      throw new Error(`${this.name} did not start:\n${this.log().slice(-2000)}`, { cause });
    }
  }

  async stop(): Promise<void> {
    this.child.kill('SIGKILL');
    await this.exited;
  }
}

/** Another process may take a free port before we bind it, so `start` gets a few tries. */
export async function retryingTakenPorts<T>(start: () => Promise<T>, tries = 5): Promise<T> {
  try {
    return await start();
  } catch (error) {
    if (tries === 1 || !String(error).includes('address already in use')) throw error;
    return retryingTakenPorts(start, tries - 1);
  }
}
