// The node groups of Cluster API, and of HyperShift, which builds on it.
import { controllerOf, type Document, type Documents, isExported, qualifiedName } from '../../model/document.ts';
import type { Node } from '../../model/node.ts';
import type { Labels } from '../../model/objects.ts';
import { parseDuration } from '../../model/quantity.ts';
import { CLUSTER_API } from '../machines/kinds.ts';
import {
  amended,
  type ManagedGroup,
  membersOf,
  nodesOf,
  systemTemplate,
  templatesLike,
  type UpgradeSettings,
} from './group.ts';
import { HYPERSHIFT } from '../../placement/hosted-profile.ts';
import {
  CAPACITY,
  at,
  annotation,
  annotatedCapacity,
  withAnnotated,
  rangeAt,
  annotatedRange,
  repairSeconds,
  common,
} from './machine-api.ts';

function surgeSettings(rolling: unknown, drainSeconds: number | undefined): UpgradeSettings {
  return {
    ...at<UpgradeSettings>(rolling, 'rollingUpdate'),
    ...(drainSeconds ? { drainSeconds, onTimeout: 'Force' } : {}),
  };
}

/** A management cluster also holds the groups of other clusters, which are left out. */
export function clusterApiGroup(documents: Documents, document: Document): ManagedGroup[] {
  const { object } = document;
  const { name, namespace } = object.metadata;
  const isMember = ({ document: { object: node } }: Node): boolean => {
    const set = annotation(node, `${CLUSTER_API}/owner-name`);
    const known = documents.named('MachineSet', CLUSTER_API, namespace, set)?.object;
    return set === name || (known ? controllerOf(known)?.name : set?.replace(/-[a-z0-9]+$/, '')) === name;
  };
  const members = membersOf(documents, name, isMember);
  const clusters = documents
    .derived(nodesOf)
    .flatMap((node) => annotation(node.document.object, `${CLUSTER_API}/cluster-name`) ?? []);
  if (
    members.length === 0 &&
    (clusters.length > 0 || isExported(object)) &&
    !clusters.includes(at(object, 'spec.clusterName') ?? '')
  )
    return [];
  const capacity = annotatedCapacity(object);
  const fromZero = {
    ...systemTemplate(documents, at(object, 'spec.template.spec.failureDomain')),
    sizes: capacity ? [{ capacity, allocatable: capacity }] : [],
  };
  const drain =
    at<number>(object, 'spec.template.spec.deletion.nodeDrainTimeoutSeconds') ??
    parseDuration(at(object, 'spec.template.spec.nodeDrainTimeout'));
  const own = `${object.kind} ${qualifiedName(object.metadata)}`;
  return [
    {
      ...common(document, members),
      manager: 'Cluster API',
      templates: members.length > 0 ? templatesLike(members) : [withAnnotated(fromZero, object)],
      ...annotatedRange(document, CLUSTER_API, members),
      repairSeconds: repairSeconds(documents, CLUSTER_API, {
        [`${CLUSTER_API}/deployment-name`]: name,
        ...at<Labels>(object, 'spec.template.metadata.labels'),
      }),
      declaredIn:
        members.length > 0
          ? undefined
          : {
              labels: `the annotation ${CAPACITY}/labels of ${own}`,
              sizes: `the annotations ${CAPACITY}/cpu and memory of ${own}`,
            },
      upgrade: surgeSettings(at(object, 'spec.rollout.strategy') ?? at(object, 'spec.strategy'), drain),
    },
  ];
}

/** A NodePool counts only beside its own nodes, as it lives in another cluster than they do. */
export function hyperShiftGroup(documents: Documents, document: Document): ManagedGroup[] {
  const { object } = document;
  const members = membersOf(
    documents,
    object.metadata.name,
    ({ labels }) => labels[`${HYPERSHIFT}/nodePool`] === object.metadata.name,
  );
  if (members.length === 0) return [];
  const management =
    at<{ upgradeType?: string; autoRepair?: boolean; replace?: object; inPlace?: object }>(object, 'spec.management') ??
    {};
  const inPlace: UpgradeSettings = { strategy: 'InPlace', ...management.inPlace };
  return [
    {
      ...common(document, members),
      manager: 'HyperShift',
      templates: templatesLike(members).map((each) =>
        amended(each, at(object, 'spec.nodeLabels'), at(object, 'spec.taints')),
      ),
      ...rangeAt(
        document,
        ['min', 'max'].map((end) => ['spec', 'autoScaling', end]),
        members,
      ),
      repairSeconds: management.autoRepair ? 480 : undefined,
      upgrade:
        management.upgradeType === 'InPlace'
          ? inPlace
          : surgeSettings(management.replace, parseDuration(at(object, 'spec.nodeDrainTimeout'))),
    },
  ];
}
