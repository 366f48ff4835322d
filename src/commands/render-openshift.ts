// What `render` adds for the objects through which an OpenShift administrator moves the platform's workloads.
import { type Document, type Documents, groupOf } from '../model/document.ts';
import type { Labels } from '../model/objects.ts';
import { type Edit, type Patch, valueAt } from '../model/patch.ts';
import { selects } from '../model/selector.ts';
import { Draft } from '../placement/draft.ts';
import { placementsIn } from '../placement/placement.ts';
import { exclusiveTaint } from '../placement/pool.ts';
import { MONITORING_CONFIG_KIND } from '../platforms/openshift/monitoring.ts';

export type YamlEditor = (text: string, edits: readonly Edit[]) => string;

export function isMonitoringConfig({ object }: Document): boolean {
  return object.kind === MONITORING_CONFIG_KIND.kind && groupOf(object) === MONITORING_CONFIG_KIND.group;
}

/** Turns edits of the settings into one edit of the ConfigMap that holds them. */
export function configMapEdits(configMap: unknown, edits: readonly Edit[], editYaml: YamlEditor): Edit[] {
  const path = ['data', 'config.yaml'];
  const inside = edits.map((edit) => ({ ...edit, path: edit.path.slice(1) }));
  return [{ op: 'set', path, value: editYaml((valueAt(configMap, path) as string | undefined) ?? '', inside) }];
}

/** The nodes that a MachineSet makes later belong to an exclusive pool too, so they need its taint. */
export function machineSetPatches(documents: Documents): Patch[] {
  return documents.of('MachineSet', 'machine.openshift.io').flatMap((document) => {
    const draft = new Draft(document.object);
    const template = ['spec', 'template', 'spec'];
    const labels = valueAt(document.object, [...template, 'metadata', 'labels']) as Labels | undefined;
    for (const {
      object: { metadata, spec },
    } of placementsIn(documents))
      if (spec.exclusive && labels && selects(spec.nodes, labels))
        draft.add([...template, 'taints'], exclusiveTaint(metadata.name));
    const edits = draft.take();
    return edits.length > 0 ? { document, edits } : [];
  });
}

/** What a cluster has added to an object would make `oc apply` fail, or is of no use to it. */
export const SERVER_FIELDS: Edit[] = [
  ['status'],
  ...['managedFields', 'resourceVersion', 'uid', 'creationTimestamp', 'generation', 'selfLink'].map((name) => [
    'metadata',
    name,
  ]),
].map((path) => ({ op: 'remove', path }));

/** New nodes come first, and the taints of present ones last, after the tolerations for them. */
export function applyRank(object: Record<string, unknown>): number {
  const order = ['MachineSet', 'IngressController', 'Config', 'ConfigMap'];
  const kind = String(object['kind']);
  return order.includes(kind) ? order.indexOf(kind) : order.length + Number(kind === 'Node');
}
