import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

/** Any Kubernetes object, loosely typed. Where only its identity matters, apiVersion, kind and metadata suffice. */
export type KubeObject = Record<string, any>;

export interface Reply {
  readonly status: number;
  /** Parsed if it is JSON. */
  readonly body: any;
}

export class ApiError extends Error {
  readonly status: number;

  constructor(call: string, { status, body }: Reply) {
    super(`${call}: ${status} ${body?.message ?? body}`);
    this.status = status;
  }
}

/** Names an object for `get`, `patch` and `delete`. */
export function ref(apiVersion: string, kind: string, name: string, namespace?: string): KubeObject {
  return { apiVersion, kind, metadata: { name, namespace } };
}

/** A small client of the API server. Kinds are looked up by discovery, so custom resources work too. */
export class Api {
  private readonly url: string;
  private readonly token: string;
  private readonly agent: Agent;
  private readonly resources = new Map<string, { name: string; namespaced: boolean }>();

  constructor(url: string, caFile: string, token: string) {
    this.url = url;
    this.token = token;
    this.agent = new Agent({ ca: readFileSync(caFile), keepAlive: true, maxSockets: 32 });
  }

  /** One raw call, which does not throw on an HTTP error. */
  async fetch(method: string, path: string, body?: unknown, contentType?: string): Promise<Reply> {
    const response = await this.open(method, path, { body, contentType });
    const content = await text(response);
    const isJson = response.headers['content-type']?.includes('json');
    return { status: response.statusCode ?? 0, body: isJson ? JSON.parse(content) : content };
  }

  /** Like `fetch`, but gives the body and throws an ApiError on an HTTP error. */
  async call(method: string, path: string, body?: unknown, contentType?: string): Promise<any> {
    const reply = await this.fetch(method, path, body, contentType);
    if (reply.status >= 300) throw new ApiError(`${method} ${path}`, reply);
    return reply.body;
  }

  /** The URL path of an object. One of a namespaced kind that names no namespace is in `default`. */
  async pathOf({ apiVersion, kind, metadata }: KubeObject): Promise<string> {
    return `${await this.collection(apiVersion, kind, metadata.namespace ?? 'default')}/${metadata.name}`;
  }

  async create(object: KubeObject): Promise<KubeObject> {
    const path = await this.collection(object.apiVersion, object.kind, object.metadata.namespace ?? 'default');
    return this.call('POST', `${path}?fieldValidation=Strict`, object);
  }

  /** Creates or updates, by server-side apply. */
  async apply(object: KubeObject): Promise<KubeObject> {
    const path = `${await this.pathOf(object)}?fieldManager=test&force=true`;
    return this.call('PATCH', path, object, 'application/apply-patch+yaml');
  }

  /** The object as it is now, or undefined if there is none. */
  async get(object: KubeObject): Promise<KubeObject | undefined> {
    return this.call('GET', await this.pathOf(object)).catch(ignoreMissing);
  }

  /** Objects of a kind, with apiVersion and kind filled in; from all namespaces unless one is named. */
  async list(
    apiVersion: string,
    kind: string,
    { namespace, ...query }: { namespace?: string; labelSelector?: string; fieldSelector?: string } = {},
  ): Promise<KubeObject[]> {
    const path = await this.collection(apiVersion, kind, namespace);
    const { items } = await this.call('GET', `${path}?${new URLSearchParams(query).toString()}`);
    return items.map((item: KubeObject) => ({ apiVersion, kind, ...item }));
  }

  /** A JSON merge patch of the object, or of a subresource such as `status`. */
  async patch(object: KubeObject, patch: KubeObject, subresource?: string): Promise<KubeObject> {
    const path = (await this.pathOf(object)) + (subresource ? `/${subresource}` : '');
    return this.call('PATCH', path, patch, 'application/merge-patch+json');
  }

  /** Deletes at once, unless `options` (DeleteOptions) say otherwise. An object that is already gone is no error. */
  async delete(object: KubeObject, options: KubeObject = { gracePeriodSeconds: 0 }): Promise<void> {
    await this.call('DELETE', await this.pathOf(object), options).catch(ignoreMissing);
  }

  /** Reports every object of a kind, then every change, until the returned function is called. Survives restarts. */
  watch(apiVersion: string, kind: string, onEvent: (type: string, object: KubeObject) => void): () => void {
    const abort = new AbortController();
    const follow = async (): Promise<void> => {
      const path = `${await this.collection(apiVersion, kind)}?watch=true`;
      const input = await this.open('GET', path, { signal: abort.signal });
      for await (const line of createInterface({ input })) {
        const { type, object } = JSON.parse(line);
        if (object?.kind === kind) onEvent(type, object);
      }
    };
    const keepFollowing = async (): Promise<void> => {
      while (!abort.signal.aborted) {
        await follow().catch(() => undefined);
        await sleep(200, undefined, { ref: false });
      }
    };
    void keepFollowing();
    return () => abort.abort();
  }

  close(): void {
    this.agent.destroy();
  }

  private async collection(apiVersion: string, kind: string, namespace?: string): Promise<string> {
    const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    if (!this.resources.has(`${root} ${kind}`)) {
      for (const resource of (await this.call('GET', root)).resources) {
        if (!resource.name.includes('/')) this.resources.set(`${root} ${resource.kind}`, resource);
      }
    }
    const resource = this.resources.get(`${root} ${kind}`);
    if (!resource) throw new Error(`The API server has no ${kind} in ${apiVersion}`);
    return `${root}${resource.namespaced && namespace ? `/namespaces/${namespace}` : ''}/${resource.name}`;
  }

  private open(
    method: string,
    path: string,
    { body, contentType = 'application/json', signal }: { body?: unknown; contentType?: string; signal?: AbortSignal },
  ): Promise<IncomingMessage> {
    const payload = body === undefined ? '' : JSON.stringify(body);
    const headers = {
      authorization: `Bearer ${this.token}`,
      'content-type': contentType,
      'content-length': Buffer.byteLength(payload),
    };
    return new Promise((resolve, reject) => {
      request(this.url + path, { method, headers, agent: this.agent, signal }, resolve)
        .on('error', reject)
        .end(payload);
    });
  }
}

function ignoreMissing(error: unknown): undefined {
  if (error instanceof ApiError && error.status === 404) return undefined;
  throw error;
}
