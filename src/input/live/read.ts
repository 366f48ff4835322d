import type { Input } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import { listOf } from '../../model/words.ts';
import type { ClusterAccess } from '../options.ts';
import { ApiError, Client, hasStatus, messageOf } from './client.ts';
import { readConfiguration } from './configuration.ts';
import { discover, listResource } from './resources.ts';
import type { ApiResource } from './resources.ts';
import { decodeStored, failureGap, forbiddenGap, toInput } from './stored.ts';
import type { Stored } from './stored.ts';

export interface ReadOptions extends ClusterAccess {
  /** The only namespace to read if the account may not list them all. The default is the context's. */
  namespace?: string;
}

interface Listing {
  name: string;
  items: Stored[];
  extent: 'cluster' | 'namespace' | 'forbidden' | 'failed';
  reason?: string;
}

/** This many hide the latency of the round trips without overloading the API server. */
const LISTS_AT_ONCE = 4;

async function listing(client: Client, resource: ApiResource, fallback?: string, namespace?: string): Promise<Listing> {
  const { name } = resource;
  try {
    const { items } = await listResource(client, resource, decodeStored, { namespace });
    return { name, items, extent: namespace ? 'namespace' : 'cluster' };
  } catch (error) {
    if (hasStatus(error, 403)) {
      if (fallback && resource.namespaced) return listing(client, resource, undefined, fallback);
      return { name, items: [], extent: 'forbidden' };
    }
    if (!(error instanceof ApiError) || error.status === 401) throw error;
    if (name === 'nodes' || name === 'pods') throw new Error(`listing ${name} failed: ${error.message}`);
    return { name, items: [], extent: 'failed', reason: error.message };
  }
}

async function read(client: Client, namespace: string | undefined): Promise<Input> {
  const { resources, failures } = await discover(client);
  const listings: Listing[] = [];
  const queue = resources.entries();
  await Promise.all(
    Array.from({ length: LISTS_AT_ONCE }, async () => {
      for (const [at, resource] of queue) listings[at] = await listing(client, resource, namespace);
    }),
  );
  const named = (extent: Listing['extent']): string[] =>
    listings.filter((each) => each.extent === extent).map(({ name }) => name);
  const [forbidden, narrowed] = [named('forbidden'), named('namespace')];
  if (forbidden.length === listings.length) {
    throw new Error('listing is forbidden to this account; if it may read one namespace, name that with -n');
  }
  const gaps = [
    ...(forbidden.length > 0 ? [forbiddenGap(forbidden)] : []),
    ...(narrowed.length > 0
      ? [`This account may not list ${listOf(narrowed)} in every namespace, so only ${namespace} was read.`]
      : []),
    ...listings.flatMap(({ name, reason }) => (reason === undefined ? [] : failureGap(name, reason))),
    ...[...failures].map(([group, reason]) => failureGap(`the kinds of ${group}`, reason)).sort(),
  ];
  const stored = listings.flatMap(({ items }) => items);
  return toInput([...stored, ...(await readConfiguration(client, stored))], gaps);
}

/** Reads all that placement depends on, and writes nothing. A kind that it cannot list is reported as a gap. */
export async function readCluster(options: ReadOptions = {}): Promise<Input> {
  const client = new Client(options);
  try {
    return await read(client, options.namespace ?? client.namespace);
  } catch (error) {
    const cause = hasStatus(error, 401) ? 'it does not accept the credentials; log in again' : messageOf(error);
    throw new InputError(`cannot read the cluster at ${client.server}: ${cause}`);
  }
}
