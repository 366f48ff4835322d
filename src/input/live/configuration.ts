// Reads the server's version and the ConfigMaps of schedulers and the autoscaler. A cluster is checked without them, and its report says so.
import { unique } from '../../model/collections.ts';
import type { PodObject } from '../../model/objects.ts';
import { ApiError } from './client.ts';
import type { ApiObject, Client } from './client.ts';
import { listResource, pathOf } from './resources.ts';
import { decodeStored } from './stored.ts';
import type { Stored } from './stored.ts';
import { MONITORING_CONFIGS } from '../../platforms/openshift/monitoring.ts';

const CONFIG_MAPS = { kind: 'ConfigMap', apiVersion: 'v1', plural: 'configmaps', namespaced: true, name: 'configmaps' };

export const NAMED_CONFIG_MAPS = [
  { namespace: 'kube-system', name: 'cluster-autoscaler-status' },
  { namespace: 'openshift-config-managed', name: 'admin-gates' },
  { namespace: 'openshift-config', name: 'admin-acks' },
  ...[...MONITORING_CONFIGS].map(([namespace, name]) => ({ namespace, name })),
];

function nothingIfRefused(error: unknown): Stored[] {
  if (error instanceof ApiError) return [];
  throw error;
}

/** The namespaces in which a scheduler runs, going by the names of pods and of their images. */
function schedulerNamespaces(stored: readonly Stored[]): string[] {
  const pods = stored.flatMap(({ document }) =>
    document?.object.kind === 'Pod' ? (document.object as PodObject) : [],
  );
  return unique(
    pods
      .filter(
        ({ metadata, spec }) =>
          metadata.name.includes('kube-scheduler') ||
          metadata.name.includes('secondary-scheduler') ||
          spec?.containers?.some(({ image }) => image?.includes('kube-scheduler')),
      )
      .flatMap(({ metadata }) => metadata.namespace ?? []),
  );
}

export async function readConfiguration(client: Client, stored: readonly Stored[]): Promise<Stored[]> {
  const found = await client.get<ApiObject>('/version').then((version) => [decodeStored(version)], nothingIfRefused);
  const isOpenShift = stored.some(({ document }) => document?.object.kind === 'ClusterVersion');
  for (const named of NAMED_CONFIG_MAPS.filter(({ namespace }) => isOpenShift || !namespace.startsWith('openshift'))) {
    const answer = client.get<ApiObject>(pathOf(CONFIG_MAPS, named));
    found.push(...(await answer.then((object) => [decodeStored(object)], nothingIfRefused)));
  }
  for (const namespace of schedulerNamespaces(stored)) {
    const listing = listResource(client, CONFIG_MAPS, decodeStored, { namespace });
    found.push(...(await listing.then(({ items }) => items, nothingIfRefused)));
  }
  return found;
}
