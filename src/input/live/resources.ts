import { groupBy, unique } from '../../model/collections.ts';
import type { Kind } from '../../model/schema/kind.ts';
import { KINDS } from '../../platforms/kinds.ts';
import { ApiError, hasStatus } from './client.ts';
import type { ApiObject, Client } from './client.ts';

/** A kind as one server serves it. */
export interface ApiResource {
  kind: string;
  apiVersion: string;
  plural: string;
  namespaced: boolean;
  /** As kubectl writes it, such as `deployments.apps`. */
  name: string;
}

export interface Discovery {
  resources: ApiResource[];
  /** Why each API that is registered did not answer, by its group. */
  failures: Map<string, string>;
}

/**
 * OLM copies each ClusterServiceVersion into every namespace, and some kinds are no objects of any API. A cluster's
 * CRDs are large, and the status of its PodDisruptionBudgets tells all that is read from them.
 */
const NEVER_LISTED = new Set([
  'ClusterServiceVersion',
  'InstallConfig',
  'AgentConfig',
  'KubeSchedulerConfiguration',
  'ServerVersion',
  'AutoscalerStatus',
  'AdminKeys',
  'Event',
  'MonitoringConfig',
  'ClusterInstance',
  'SiteConfig',
  'CustomResourceDefinition',
]);

export const LISTED_KINDS: readonly Kind[] = KINDS.filter(({ kind }) => !NEVER_LISTED.has(kind));

const PAGE = 500;

interface Group {
  name: string;
  versions: { groupVersion: string }[];
  preferredVersion: { groupVersion: string };
}

interface Served {
  name: string;
  kind: string;
  namespaced: boolean;
  verbs: string[];
}

interface Page {
  metadata?: { continue?: string; resourceVersion?: string };
  items?: ApiObject[] | null;
}

function rootOf(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

export function pathOf(
  { apiVersion, plural }: Pick<ApiResource, 'apiVersion' | 'plural'>,
  { namespace, name }: { namespace?: string; name?: string } = {},
): string {
  const steps = [...(namespace ? ['namespaces', namespace] : []), plural, ...(name ? [name] : [])];
  return `${rootOf(apiVersion)}/${steps.map(encodeURIComponent).join('/')}`;
}

/** Each kind at the first version that serves it: a group's preferred version need not have them all. */
async function inGroup(client: Client, kinds: Kind[], versions: string[]): Promise<ApiResource[]> {
  const found = new Map<string, ApiResource>();
  for (const apiVersion of versions) {
    const { resources } = await client.get<{ resources: Served[] | null }>(rootOf(apiVersion));
    for (const { name: plural, kind, namespaced, verbs } of resources ?? []) {
      const known = kinds.find((each) => each.kind === kind);
      if (!known || found.has(kind) || plural.includes('/') || !verbs.includes('list')) continue;
      found.set(kind, { kind, apiVersion, plural, namespaced, name: [plural, known.group].filter(Boolean).join('.') });
    }
    if (found.size === kinds.length) break;
  }
  return kinds.flatMap(({ kind }) => found.get(kind) ?? []);
}

/** Which of the kinds that Stowage reads the server has. Most clusters lack most of the optional ones. */
export async function discover(client: Client): Promise<Discovery> {
  const { groups } = await client.get<{ groups?: Group[] }>('/apis');
  if (!Array.isArray(groups)) throw new Error('it does not answer as a Kubernetes API server does');
  const versions = new Map([['', ['v1']]]);
  for (const group of groups) {
    versions.set(group.name, unique([group.preferredVersion, ...group.versions].map((each) => each.groupVersion)));
  }
  const failures = new Map<string, string>();
  const found = await Promise.all(
    [...groupBy(LISTED_KINDS, ({ group }) => group)].map(([group, kinds]) =>
      inGroup(client, kinds, versions.get(group) ?? []).catch((error: unknown) => {
        if (!group || !(error instanceof ApiError)) throw error;
        if (error.status !== 404) failures.set(group, error.message);
        return [];
      }),
    ),
  );
  return { resources: found.flat(), failures };
}

function pagePath(resource: ApiResource, namespace: string | undefined, token: string): string {
  const query = new URLSearchParams({ limit: String(PAGE), ...(token && { continue: token }) });
  return `${pathOf(resource, { namespace })}?${query.toString()}`;
}

/** `next` is the token for the following page, and is empty on the last one. */
function positionOf({ metadata }: Page): { next: string; resourceVersion: string } {
  return { next: metadata?.continue ?? '', resourceVersion: metadata?.resourceVersion ?? '' };
}

/** Lists page by page, keeping only what `keep` makes of each object. */
export async function listResource<T>(
  client: Client,
  resource: ApiResource,
  keep: (object: ApiObject) => T,
  { namespace, signal }: { namespace?: string; signal?: AbortSignal } = {},
): Promise<{ items: T[]; resourceVersion: string }> {
  const { apiVersion, kind } = resource;
  let [items, token, restarts] = [[] as T[], '', 0];
  for (;;) {
    let page: Page;
    try {
      page = await client.get<Page>(pagePath(resource, namespace, token), signal);
    } catch (error) {
      // The revision that the first page came from has been compacted away.
      if (!hasStatus(error, 410) || ++restarts > 2) throw error;
      [items, token] = [[], ''];
      continue;
    }
    if (page.items === undefined) throw new Error(`the answer for ${resource.name} is not a list`);
    for (const item of page.items ?? []) items.push(keep({ ...item, apiVersion, kind }));
    const { next, resourceVersion } = positionOf(page);
    if (!next) return { items, resourceVersion };
    token = next;
  }
}
