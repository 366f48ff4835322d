// The credentials that change while a client runs: a token file's, and an exec plugin's.
import { InputError } from '../../model/errors.ts';
import { textOf } from '../files/bytes.ts';
import { runPlugin } from './exec-plugin.ts';
import type { Credential, ExecPlugin } from './exec-plugin.ts';

export interface CredentialSource {
  current(): Promise<Credential>;
  /** Takes note that the server answered this credential with 401. */
  refused?(credential: Credential): void;
  /** Ends a plugin that is still running. */
  stop?(): void;
}

/** Reads the file for each request. While it is being replaced, the last token that it held is used. */
export function tokenFileSource(file: string, fallback?: string): CredentialSource {
  let token = fallback;
  const read = (): Credential => {
    try {
      token = textOf(file).trim() || token;
    } catch (error) {
      if (!token) throw error;
    }
    if (!token) throw new InputError('the tokenFile is empty', { file, line: 0 });
    return { token, expires: Infinity };
  };
  read();
  return { current: () => Promise.resolve(read()) };
}

class PluginSource implements CredentialSource {
  readonly #plugin: ExecPlugin;
  #held: Credential | undefined;
  #running: { result: Promise<Credential>; abort: AbortController } | undefined;

  constructor(plugin: ExecPlugin) {
    this.#plugin = plugin;
  }

  /** Requests that wait at the same time share one run, so that the user is prompted once. */
  current(): Promise<Credential> {
    if (this.#held && Date.now() < this.#held.expires) return Promise.resolve(this.#held);
    if (!this.#running) {
      const abort = new AbortController();
      const result = runPlugin(this.#plugin, abort.signal)
        .then((credential) => (this.#held = credential))
        .finally(() => (this.#running = undefined));
      this.#running = { result, abort };
    }
    return this.#running.result;
  }

  refused(credential: Credential): void {
    if (credential === this.#held) this.#held = undefined;
  }

  stop(): void {
    this.#running?.abort.abort();
  }
}

const PLUGINS = new Map<string, PluginSource>();

/** Clients of one server share a plugin's credential, so that a command with two of them logs in once. */
export function pluginSource(plugin: ExecPlugin, server: string): CredentialSource {
  const key = JSON.stringify([plugin, server]);
  if (!PLUGINS.has(key)) PLUGINS.set(key, new PluginSource(plugin));
  return PLUGINS.get(key)!;
}
