import { request as httpRequest } from 'node:http';
import type { IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import type { RequestOptions } from 'node:https';
import { pipeline } from 'node:stream';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { InputError } from '../../model/errors.ts';
import type { KubeObject, ObjectMeta } from '../../model/objects.ts';
import type { ClusterAccess } from '../options.ts';
import type { Credential } from './exec-plugin.ts';
import { loadKubeconfig } from './kubeconfig.ts';
import type { Connection } from './kubeconfig.ts';
import { Transport } from './transport.ts';

/** An object as the API server sends it, with nothing pruned. */
export interface ApiObject<Spec = unknown, Status = unknown> extends KubeObject<Spec, Status> {
  metadata: ObjectMeta & { resourceVersion?: string; generation?: number };
}

/** An error status from the API server. */
export class ApiError extends InputError {
  readonly status: number;
  /** Absent if the answer has no Retry-After. */
  readonly retryAfterMs: number | undefined;

  constructor(status: number, message: string, retryAfterMs?: number) {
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
  return Math.max(doubled, error instanceof ApiError ? (error.retryAfterMs ?? 0) : 0);
}

export interface Call {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH';
  /** For PATCH, a JSON merge patch. */
  body?: unknown;
  signal?: AbortSignal;
  /** For a watch: how long to wait for data. The request timeout then only limits the wait for the headers. */
  idleMs?: number;
}

const IDLE_MS = 65_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const READ_ATTEMPTS = 5;
/** kubectl's limit too. */
const RETRY_AFTER_ATTEMPTS = 11;
/** Replacing a shorter token, which is no secret, would garble the message. */
const SHORTEST_SECRET = 8;

/** Retry-After is a number of seconds or a date. */
function retryAfterMs(header = ''): number | undefined {
  const ms = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, Math.min(30_000, ms));
}

async function refusal(response: IncomingMessage, body: Readable, authorization = ''): Promise<ApiError> {
  const { statusCode = 0, statusMessage, headers } = response;
  const content = await text(body);
  let message = `${statusCode} ${statusMessage}`;
  try {
    const status = JSON.parse(content) as { kind?: string; message?: unknown };
    if (status.kind === 'Status' && typeof status.message === 'string') message = status.message || message;
  } catch {
    // A proxy's error page says no more than its status line.
  }
  // Some gateways quote the token that they refuse.
  const token = authorization.replace('Bearer ', '');
  if (token.length >= SHORTEST_SECRET) message = message.replaceAll(token, '[token]');
  return new ApiError(statusCode, message, retryAfterMs(headers['retry-after']));
}

function attemptsFor(error: unknown): number {
  if (!(error instanceof ApiError)) return (error as { code?: string }).code === 'ECONNRESET' ? READ_ATTEMPTS : 1;
  if (error.retryAfterMs !== undefined && (error.status === 429 || error.status >= 500)) return RETRY_AFTER_ATTEMPTS;
  // A 503 with no Retry-After is an aggregated API that is down.
  return [429, 500, 502, 504].includes(error.status) ? READ_ATTEMPTS : 1;
}

/** Stops waiting when the signal aborts. The work goes on, because other requests may wait for it too. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal!.reason as Error);
    signal?.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}

/** `options.timeout` limits silence, and `timeoutMs` the whole exchange. 0 is no limit. */
function exchange(url: URL, options: RequestOptions, call: Call, timeoutMs: number): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    let answer: IncomingMessage | undefined;
    const request = (url.protocol === 'http:' ? httpRequest : httpsRequest)(url, options);
    const giveUp = (ms: number): void => {
      const error = new InputError(`no answer in ${ms / 1000} s; to wait longer, raise --request-timeout`);
      (answer ?? request).destroy(error);
      reject(error);
    };
    const timer = timeoutMs > 0 ? setTimeout(giveUp, timeoutMs, timeoutMs) : undefined;
    request.on('response', (response) => {
      if (call.idleMs !== undefined) clearTimeout(timer);
      resolve((answer = response));
    });
    request.on('close', () => clearTimeout(timer)).on('timeout', () => giveUp(options.timeout!));
    request.on('error', reject).end(call.body === undefined ? undefined : JSON.stringify(call.body));
  });
}

/** Raw JSON over HTTP. The library's typed calls drop the fields that they do not know. */
export class Client {
  /** The server's address without any credentials, so that it is safe to print. */
  readonly server: string;
  /** The context's namespace, if it names one. */
  readonly namespace: string | undefined;
  readonly #connection: Connection;
  readonly #transport: Transport;
  readonly #timeoutMs: number;
  readonly #idleMs: number;

  constructor(access: ClusterAccess) {
    this.#connection = loadKubeconfig(access);
    const { config } = this.#connection;
    this.server = new URL(config.getCurrentCluster()!.server).origin;
    this.namespace = config.getContextObject(config.currentContext)?.namespace;
    this.#timeoutMs = Math.min(LONGEST_TIMER_MS, Math.ceil((access.requestTimeout ?? 0) * 1000));
    this.#idleMs = access.requestTimeout === undefined ? IDLE_MS : this.#timeoutMs;
    this.#transport = new Transport(config, this.#idleMs);
  }

  /** A read. It is tried again when the server is busy or drops the connection. */
  async get<T>(path: string, signal?: AbortSignal): Promise<T> {
    let waitedMs = 0;
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.send<T>(path, { signal });
      } catch (error) {
        const waitMs = backoffMs(attempt, 2000, error);
        waitedMs += waitMs;
        if (attempt >= attemptsFor(error) || waitedMs > (this.#timeoutMs || Infinity)) throw error;
        await sleep(waitMs, undefined, { signal });
      }
    }
  }

  /** Sends a request that a busy server does not get a second time. */
  async send<T>(path: string, call: Call): Promise<T> {
    const content = await text(await this.open(path, call));
    try {
      return JSON.parse(content) as T;
    } catch {
      throw new Error('the answer is not JSON');
    }
  }

  /** The body of a successful answer. After a 401 nothing was done, so even a write is sent again with a new credential. */
  async open(path: string, call: Call): Promise<Readable> {
    const used = await this.#credential(call.signal);
    try {
      return await this.#openWith(used, path, call);
    } catch (error) {
      if (!hasStatus(error, 401)) throw error;
      this.#transport.forget();
      if (used) this.#connection.source?.refused?.(used);
      const fresh = await this.#credential(call.signal);
      if (fresh?.token === used?.token && fresh?.cert === used?.cert) throw error;
      return this.#openWith(fresh, path, call);
    }
  }

  /** Ends an exec plugin that still waits for a login, and would keep the process alive. */
  close(): void {
    this.#connection.source?.stop?.();
  }

  async #credential(signal: AbortSignal | undefined): Promise<Credential | undefined> {
    signal?.throwIfAborted();
    const { source } = this.#connection;
    return source && unlessAborted(source.current(), signal);
  }

  async #openWith(credential: Credential | undefined, path: string, call: Call): Promise<Readable> {
    const { method = 'GET', signal, idleMs = this.#idleMs } = call;
    const { config, impersonation } = this.#connection;
    const options = await this.#transport.options(credential);
    signal?.throwIfAborted();
    const headers = {
      ...(options.headers as { Authorization?: string }),
      ...(credential?.token && { Authorization: `Bearer ${credential.token}` }),
      ...impersonation,
      accept: 'application/json',
      'accept-encoding': 'gzip',
      'user-agent': 'stowage',
      ...(method !== 'GET' && { 'content-type': `application/${method === 'PATCH' ? 'merge-patch+' : ''}json` }),
    };
    const url = new URL(config.getCurrentCluster()!.server + path);
    const response = await exchange(
      url,
      { ...options, method, headers, signal, timeout: idleMs },
      call,
      this.#timeoutMs,
    );
    // A failure reaches whoever reads the stream.
    const content =
      response.headers['content-encoding'] === 'gzip' ? pipeline(response, createGunzip(), () => {}) : response;
    if (response.statusCode! >= 300) throw await refusal(response, content, headers.Authorization);
    return content;
  }
}
