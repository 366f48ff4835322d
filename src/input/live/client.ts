import { request as httpRequest } from 'node:http';
import type { IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { Agent, RequestOptions } from 'node:https';
import { pipeline } from 'node:stream';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { InputError } from '../../model/errors.ts';
import type { KubeObject, ObjectMeta } from '../../model/objects.ts';
import type { ClusterAccess } from '../options.ts';
import { loadKubeconfig } from './kubeconfig.ts';

/** An object as the API server sends it, with nothing pruned. */
export interface ApiObject<Spec = unknown, Status = unknown> extends KubeObject<Spec, Status> {
  metadata: ObjectMeta & { resourceVersion?: string; generation?: number };
}

/** An error status from the API server. */
export class ApiError extends InputError {
  readonly status: number;
  readonly retryAfterMs: number;

  constructor(status: number, message: string, retryAfterMs = 0) {
    super(message);
    this.status = status;
    this.retryAfterMs = retryAfterMs;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

export function messageOf(error: unknown): string {
  // A failure to reach any of a name's addresses has a code, and no message.
  return error instanceof Error ? error.message || String((error as NodeJS.ErrnoException).code) : String(error);
}

/** Doubles from 100 ms, with jitter, and is never sooner than the server asked. */
export function backoffMs(failures: number, maxMs: number, error?: unknown): number {
  const doubled = Math.min(maxMs, 100 * 2 ** failures) * (0.75 + Math.random() / 4);
  return Math.max(doubled, error instanceof ApiError ? error.retryAfterMs : 0);
}

export interface Call {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH';
  /** For PATCH, a JSON merge patch. */
  body?: unknown;
  signal?: AbortSignal;
  /** How long to wait for data before the request fails. */
  idleMs?: number;
}

/** Tokens on disk rotate, so credentials are read again this often. */
const CREDENTIALS_MS = 60_000;
const IDLE_MS = 65_000;
const READ_ATTEMPTS = 5;

async function refusal({ statusCode = 0, statusMessage, headers }: IncomingMessage, body: Readable): Promise<ApiError> {
  const content = await text(body);
  let message = `${statusCode} ${statusMessage}`;
  try {
    const status = JSON.parse(content) as { kind?: string; message?: string };
    if (status.kind === 'Status' && status.message) message = status.message;
  } catch {
    // A proxy's error page says no more than its status line.
  }
  return new ApiError(statusCode, message, Math.min(30, Number(headers['retry-after']) || 0) * 1000);
}

/** Raw JSON over HTTP. The library's typed calls drop the fields that they do not know. */
export class Client {
  /** The server's address without any credentials, so that it is safe to print. */
  readonly server: string;
  /** The context's namespace, if it names one. */
  readonly namespace: string | undefined;
  readonly #config: KubeConfig;
  #credentials: { options: Promise<RequestOptions>; until: number } | undefined;

  constructor(access: ClusterAccess) {
    this.#config = loadKubeconfig(access);
    this.server = new URL(this.#config.getCurrentCluster()!.server).origin;
    this.namespace = this.#config.getContextObject(this.#config.currentContext)?.namespace;
  }

  /** A read. It is tried again when the server is busy or drops the connection. */
  async get<T>(path: string, signal?: AbortSignal): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.send<T>(path, { signal });
      } catch (error) {
        const transient = hasStatus(error, 429, 500, 502, 504) || (error as { code?: string }).code === 'ECONNRESET';
        if (!transient || attempt === READ_ATTEMPTS) throw error;
        await sleep(backoffMs(attempt, 2000, error), undefined, { signal });
      }
    }
  }

  /** Sends a request once, without retries. */
  async send<T>(path: string, call: Call): Promise<T> {
    const content = await text(await this.open(path, call));
    try {
      return JSON.parse(content) as T;
    } catch {
      throw new Error('the answer is not JSON');
    }
  }

  /** The body of a successful answer. */
  async open(path: string, { method = 'GET', body, signal, idleMs = IDLE_MS }: Call): Promise<Readable> {
    const credentials = await this.#authenticate();
    signal?.throwIfAborted();
    const url = new URL(this.#config.getCurrentCluster()!.server + path);
    const headers = {
      ...(credentials.headers as Record<string, string>),
      accept: 'application/json',
      'accept-encoding': 'gzip',
      'user-agent': 'stowage',
      ...(method !== 'GET' && { 'content-type': `application/${method === 'PATCH' ? 'merge-patch+' : ''}json` }),
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const start = url.protocol === 'http:' ? httpRequest : httpsRequest;
      const request = start(url, { ...credentials, method, headers, signal, timeout: idleMs }, resolve);
      request.on('timeout', () => request.destroy(new Error(`no answer in ${Math.round(idleMs / 1000)} s`)));
      request.on('error', reject).end(body === undefined ? undefined : JSON.stringify(body));
    });
    // A failure reaches whoever reads the stream.
    const content =
      response.headers['content-encoding'] === 'gzip' ? pipeline(response, createGunzip(), () => {}) : response;
    if (response.statusCode === 401) this.#credentials = undefined;
    if (response.statusCode! >= 300) throw await refusal(response, content);
    return content;
  }

  #authenticate(): Promise<RequestOptions> {
    if (!this.#credentials || performance.now() > this.#credentials.until) {
      const options: RequestOptions = {};
      const applied = this.#config.applyToHTTPSOptions(options).then(
        () => ({ ...options, agent: Object.assign(options.agent as Agent, { keepAlive: true }) }),
        (error: unknown) => {
          this.#credentials = undefined;
          // A parser's message would quote what the plugin printed.
          const cause = error instanceof SyntaxError ? 'the plugin did not print JSON' : messageOf(error).trim();
          throw new Error(`getting credentials failed: ${cause}`);
        },
      );
      this.#credentials = { options: applied, until: performance.now() + CREDENTIALS_MS };
    }
    return this.#credentials.options;
  }
}
