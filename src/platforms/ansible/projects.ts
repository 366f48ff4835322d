import { unique } from '../../model/collections.ts';
import type { Document } from '../../model/document.ts';
import type { Install } from './install.ts';
import { roleLabels } from './nodes.ts';
import { labelPairs } from './settings.ts';

const SELECTOR = 'osm_default_node_selector';
const EXEMPT = ['default', 'openshift-infra', 'openshift-logging'];

/**
 * Expresses the default project node selector as the objects that OpenShift 4 uses for it. The namespaces of the router
 * and registry in `hosted` are exempt.
 */
export function projectDefaults({ inventory, settings, minor }: Install, hosted: readonly Document[]): Document[] {
  const labels = settings.get(SELECTOR, labelPairs) ?? (minor >= 9 ? roleLabels('compute') : {});
  const defaultNodeSelector = Object.entries(labels)
    .map((pair) => pair.join('='))
    .join(',');
  const exempt = unique([...EXEMPT, ...hosted.flatMap(({ object }) => object.metadata.namespace ?? [])]);
  const annotations = { 'openshift.io/node-selector': '' };
  const objects = [
    {
      apiVersion: 'config.openshift.io/v1',
      kind: 'Scheduler',
      metadata: { name: 'cluster' },
      spec: { defaultNodeSelector },
    },
    ...exempt.map((name) => ({ apiVersion: 'v1', kind: 'Namespace', metadata: { name, annotations } })),
  ];
  const source = settings.sourceOf(SELECTOR) ?? inventory.source;
  return objects.map((object) => ({ object, source, generated: true }));
}
