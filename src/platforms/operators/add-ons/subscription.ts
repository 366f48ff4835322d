// A Subscription's config, which OLM applies to the operator's own Deployments.
import { anyText, someFields } from '../../../model/decode.ts';
import { type Document, type Documents, type FieldPath, isExported, qualifiedName } from '../../../model/document.ts';
import type { KubeObject, PodSpec } from '../../../model/objects.ts';
import { applyPatches, sameValue, valueAt } from '../../../model/patch.ts';
import { labels } from '../../../model/schema/metadata.ts';
import { affinity, tolerations } from '../../../model/schema/pod.ts';
import { resources } from '../../../model/schema/resources.ts';
import { listOf } from '../../../model/words.ts';
import { Draft } from '../../../placement/draft.ts';
import type { OperatorKind } from '../operator-kind.ts';

const OLM = 'operators.coreos.com';
type Subscription = KubeObject<{ name?: string; config?: PodSpec }, { installedCSV?: string }>;

/** The documents that hold the operator's pods, each with the paths of those pods' specs. */
function installedBy({ metadata, spec, status }: Subscription, documents: Documents): [Document, FieldPath[]][] {
  const isIts = (name: string): boolean => name === status?.installedCSV || name.startsWith(`${spec?.name}.`);
  const running = documents
    .of('Deployment', 'apps')
    .filter(({ object }) => object.metadata.namespace === metadata.namespace)
    .filter(({ object }) =>
      object.metadata.ownerReferences?.some(({ kind, name }) => kind === 'ClusterServiceVersion' && isIts(name)),
    );
  const bundles = documents
    .of('ClusterServiceVersion', OLM)
    .filter(({ object }) => !isExported(object) && isIts(object.metadata.name));
  const list = ['spec', 'install', 'spec', 'deployments'];
  const pod = ['spec', 'template', 'spec'];
  return [
    ...running.map((each): [Document, FieldPath[]] => [each, [pod]]),
    ...bundles.map((each): [Document, FieldPath[]] => [
      each,
      ((valueAt(each.object, list) ?? []) as unknown[]).map((_, at) => [...list, at, ...pod]),
    ]),
  ];
}

/** Tolerations add up. The selector, each container's resources and each part of the affinity are replaced. */
function override(draft: Draft, pod: FieldPath, config: PodSpec): void {
  if (config.nodeSelector) draft.set([...pod, 'nodeSelector'], config.nodeSelector);
  for (const toleration of config.tolerations ?? []) draft.add([...pod, 'tolerations'], toleration);
  for (const at of config.resources ? draft.list([...pod, 'containers']).keys() : [])
    draft.set([...pod, 'containers', at, 'resources'], config.resources);
  for (const [part, rules] of Object.entries(config.affinity ?? {}))
    draft.set([...pod, 'affinity', part], sameValue(rules, {}) ? undefined : rules);
}

function reconcile(resource: Document, documents: Documents): Document[] {
  const subscription = resource.object as Subscription;
  const config = subscription.spec?.config;
  if (!config || (isExported(subscription) && !resource.previous)) return [];
  return installedBy(subscription, documents).flatMap(([document, pods]) => {
    const draft = new Draft(document.object);
    for (const pod of pods) override(draft, pod, config);
    const edits = draft.take();
    return isExported(document.object)
      ? applyPatches([document], [{ document, edits }])
      : { ...document, object: draft.object };
  });
}

function gaps(documents: Documents): string[] {
  const unknown = documents
    .of<Subscription>('Subscription', OLM)
    .filter(({ object }) => !isExported(object) && installedBy(object, documents).length === 0);
  const names = listOf(unknown.map(({ object }) => qualifiedName(object.metadata)));
  return unknown.length === 0
    ? []
    : [
        `The operator's own pods are not counted for Subscription ${names}. Add its ClusterServiceVersion to the input.`,
      ];
}

export const SUBSCRIPTION: OperatorKind = {
  group: OLM,
  kind: 'Subscription',
  ignore: true,
  reads: {
    'spec.name': anyText,
    'spec.config': someFields({ nodeSelector: labels, tolerations, affinity, resources }),
    'status.installedCSV': anyText,
  },
  reconcile,
  gaps,
};
