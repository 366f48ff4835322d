// Turns a kubeconfig and the credential of the moment into the options of a request.
import type { Agent, RequestOptions } from 'node:https';
import { createSecureContext } from 'node:tls';
import type { SecureContext } from 'node:tls';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { InputError } from '../../model/errors.ts';
import type { Credential } from './exec-plugin.ts';
import { systemAuthorities } from './system-trust.ts';

type TransportOptions = RequestOptions & { secureContext?: SecureContext };

/** Certificates on disk and an auth-provider's tokens rotate, so they are read again this often. */
const REREAD_MS = 60_000;

export class Transport {
  readonly #config: KubeConfig;
  readonly #idleMs: number;
  #authorities: string[] | undefined;
  #held: { options: Promise<TransportOptions>; cert?: string; until: number } | undefined;

  constructor(config: KubeConfig, idleMs: number) {
    this.#config = config;
    this.#idleMs = idleMs;
  }

  /** A connection keeps the client certificate that opened it, so a new certificate gets new connections. */
  options(credential: Credential | undefined): Promise<TransportOptions> {
    if (!this.#held || this.#held.cert !== credential?.cert || performance.now() > this.#held.until) {
      const options = this.#build(credential).catch((error: Error) => {
        this.forget();
        // A parser's message would quote what an auth-provider printed.
        const cause = error instanceof SyntaxError ? 'the auth-provider did not print JSON' : error.message.trim();
        throw new InputError(`loading the certificates and credentials failed: ${cause}`);
      });
      this.#held = { options, cert: credential?.cert, until: performance.now() + REREAD_MS };
    }
    return this.#held.options;
  }

  forget(): void {
    this.#held = undefined;
  }

  async #build(credential: Credential | undefined): Promise<TransportOptions> {
    const options: TransportOptions = { timeout: this.#idleMs };
    await this.#config.applyToHTTPSOptions(options);
    Object.assign(options.agent as Agent, { keepAlive: true });
    if (this.#config.getCurrentCluster()!.server.startsWith('http:')) return options;
    const verifies = options.rejectUnauthorized !== false;
    const { cert, key } = credential?.cert ? credential : options;
    const ca = options.ca ?? (verifies ? (this.#authorities ??= systemAuthorities()) : undefined);
    // kubectl trusts any certificate that it is given, and OpenSSL by default only a self-signed one.
    return { ...options, secureContext: createSecureContext({ ca, cert, key, allowPartialTrustChain: true }) };
  }
}
