// The controllers and webhooks that act on a cluster's pods and nodes, and that the model leaves out.
import type { World } from '../control-plane/world.ts';
import { groupBy, unique } from '../model/collections.ts';
import { CLUSTER_REF, type Documents, groupOf, type ObjectRef, refOf } from '../model/document.ts';
import {
  HOSTNAME,
  type KubeObject,
  type NodeSelectorTerm,
  type OwnerReference,
  type SelectorRequirement,
} from '../model/objects.ts';
import { podLabelsOf, podSpecOf, someTemplate, staysOnNode, type Workload } from '../model/pod.ts';
import { labelOf, selects } from '../model/selector.ts';
import { interceptsCreation, webhookConfigurationsIn } from '../model/webhook.ts';
import { COMPONENT_LABEL } from '../platforms/hypershift/hosted-cluster.ts';
import { KINDS } from '../platforms/kinds.ts';
import { isPlatformNamespace } from '../platforms/openshift/workloads.ts';
import { OPERATOR_KINDS } from '../platforms/operators/index.ts';
import type { Platform } from '../platforms/platform.ts';
import type { Assumption } from './assumptions.ts';

export interface Surroundings {
  documents: Documents;
  world: World;
  platform: Platform;
}

/** The API groups of Kubernetes and of OpenShift's own operators, none of which lifts a PodDisruptionBudget. */
const PLATFORM_GROUP = /^[^.]*$|\.k8s\.io$|(^|\.)(operator|config|hypershift)\.openshift\.io$/;

function unknownOwnerOf({ metadata }: KubeObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find(
    (owner) =>
      !PLATFORM_GROUP.test(groupOf(owner)) &&
      !KINDS.some(({ kind, group }) => kind === owner.kind && group === groupOf(owner)),
  );
}

function operatorOf({ ref, controller, document, nodeBound }: Workload): { kind: string; name: string } | undefined {
  if (nodeBound) return undefined;
  return controller.modelled ? document && unknownOwnerOf(document.object) : ref;
}

/** Operators lift their PodDisruptionBudgets, or move the pods themselves, once a node is cordoned. */
export function operatedPdbs({ world }: Surroundings): Assumption[] {
  const guarded = world.cluster.templates.all.filter(({ pdbs }) => pdbs.length > 0);
  return [...groupBy(guarded, ({ workload }) => workload)].flatMap(([workload, templates]): Assumption[] => {
    if (workload.spec?.operated) return [];
    const pdbs = unique(templates.flatMap((template) => template.pdbs)).filter(({ document }) => !document.operator);
    if (pdbs.length === 0) return [];
    const own = pdbs.map(({ document }) => unknownOwnerOf(document.object)).find(Boolean);
    const owner = own ?? operatorOf(workload);
    if (!owner) return [];
    const name = `${owner.kind} ${owner.name}`;
    const reason = `the operator of ${name} owns its ${own ? 'PodDisruptionBudget' : 'pods'}; it is assumed neither to lift the PodDisruptionBudget nor to move the pods during a drain`;
    const through = own ? `, make any change through ${name}, as the operator would undo a direct edit` : '';
    const caution = `No change is needed if the operator of ${name} handles drains. If it does not${through}:`;
    return [{ object: workload.ref, reason, caution, doubts: ['pdb'], bearsOn: workload }];
  });
}

export function evictionWebhooks({ documents, world }: Surroundings): Assumption[] {
  return webhookConfigurationsIn(documents).flatMap(({ object }) =>
    (object.webhooks ?? [])
      .filter(({ name = '' }) => !OPERATOR_KINDS.some((kind) => kind.evictionWebhooks?.test(name)))
      .filter((webhook) => interceptsCreation(webhook, ['pods/eviction', 'pods/*', '*/eviction', '*/*']))
      .map(({ name = '', namespaceSelector = {}, objectSelector = {} }) => ({
        object: refOf(object),
        reason: `its webhook ${name} is assumed to allow every eviction, but it may refuse one or move the pod itself`,
        doubts: ['eviction'],
        bearsOn: (workload) =>
          !staysOnNode(workload) &&
          selects(namespaceSelector, world.cluster.namespaceLabels(workload.ref.namespace)) &&
          // The selector is written for pods, but it is tested on the Eviction, which usually has no labels.
          (selects(objectSelector, podLabelsOf(workload)) || selects(objectSelector, {})),
      })),
  );
}

/** The workloads that run a program, known by its image or, where that is only a digest, by its container's name. */
function running({ cluster }: World, program: RegExp): Workload[] {
  return cluster.workloads.filter((workload) => {
    const { controller, document, replicas, pods } = workload;
    const { containers = [] } = podSpecOf(workload);
    if (!containers.some(({ name = '', image = '' }) => program.test(name) || program.test(image))) return false;
    // The one in a hosted control plane acts on another cluster.
    if (labelOf(podLabelsOf(workload), COMPONENT_LABEL) !== undefined) return false;
    if (!controller.runsToCompletion) return replicas > 0 || pods.size > 0;
    return !(document?.object.spec as { suspend?: boolean } | undefined)?.suspend;
  });
}

const DESCHEDULER = /(^|\/)(ose-|openshift-)?descheduler(-rhel\d+)?([:@]|$)/;
const SYSTEM_CRITICAL = 2_000_000_000;

export function deschedulers({ world, platform }: Surroundings): Assumption[] {
  const mayEvict = (workload: Workload): boolean =>
    !staysOnNode(workload) &&
    !workload.controller.bare &&
    (someTemplate(workload)?.priority ?? 0) < SYSTEM_CRITICAL &&
    !(platform.name === 'OpenShift' && isPlatformNamespace(workload.ref.namespace));
  return running(world, DESCHEDULER).map(({ ref }) => ({
    object: ref,
    reason: 'running pods are assumed to stay where they are, but this descheduler may move them',
    doubts: ['placement'],
    bearsOn: mayEvict,
  }));
}

const AUTOSCALER = /(^|\/)((aws-|ose-)?cluster-autoscaler(-(amd64|arm64|rhel\d+))?|karpenter\/controller)([:@]|$)/;
/** What an autoscaler leaves on nodes. A cloud may run it outside the cluster. */
const AUTOSCALED = /^karpenter\.sh\/provisioner-name$|^(ToBeDeletedBy|DeletionCandidateOf)ClusterAutoscaler$/;
const EXISTING_NODES = new Set([
  HOSTNAME,
  'metadata.name',
  ...['master', 'control-plane', 'arbiter'].map((role) => `node-role.kubernetes.io/${role}`),
]);

/** Whether each term asks for nodes by name, or for the control plane's, so that no new node would do. */
function selectsExistingNodes(terms: readonly NodeSelectorTerm[] = []): boolean {
  const isExisting = ({ key, operator }: SelectorRequirement): boolean =>
    EXISTING_NODES.has(key) && (operator === 'In' || (operator === 'Exists' && key !== HOSTNAME));
  return (
    terms.length > 0 &&
    terms.every(({ matchExpressions = [], matchFields = [] }) => [...matchExpressions, ...matchFields].some(isExisting))
  );
}

function hasLocalVolume({ cluster: { storage } }: World, { pods }: Workload): boolean {
  return [...pods].some((pod) =>
    pod.template.claims.some((use) => {
      const claim = storage.claimOf(pod, use);
      return claim && selectsExistingNodes(storage.volumeOf(claim)?.spec?.nodeAffinity?.required?.nodeSelectorTerms);
    }),
  );
}

function mayUseNewNode(world: World, workload: Workload): boolean {
  const { nodeSelector = {}, affinity } = podSpecOf(workload);
  if (staysOnNode(workload) || Object.keys(nodeSelector).some((key) => EXISTING_NODES.has(key))) return false;
  const terms = affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  return !selectsExistingNodes(terms) && !hasLocalVolume(world, workload);
}

/** Whether some autoscaler acts on the cluster, and the input does not say how far it may go. */
function unreadAutoscalers({ world, platform }: Surroundings): { object: ObjectRef; reason: string }[] {
  const { groups, unmatched } = platform.nodeGroups;
  const karpenter = groups.filter(({ manager }) => manager === 'Karpenter');
  const unread = karpenter.filter(({ document, autoscaling }) => !document && !autoscaling);
  const collect = 'kubectl get nodepools.karpenter.sh -o json collects them';
  const declare = 'a NodeGroup with a maxCount declares them';
  if (unread.length > 0)
    return [
      {
        object: CLUSTER_REF,
        reason: `an autoscaler, Karpenter, manages its nodes, and those that it would add are not counted, as the input lacks its NodePools; ${collect}`,
      },
    ];
  const hasRanges = groups.some(({ manager, autoscaling }) => autoscaling && manager !== 'Karpenter');
  const isRead = (workload: Workload): boolean =>
    podSpecOf(workload).containers?.some(({ image = '' }) => image.includes('karpenter'))
      ? karpenter.length > 0
      : hasRanges;
  const seen = running(world, AUTOSCALER).filter((workload) => !isRead(workload));
  const isMarked =
    !hasRanges &&
    world.cluster.nodes.some(({ labels, taints }) =>
      [...Object.keys(labels), ...taints.map(({ key }) => key)].some((key) => AUTOSCALED.test(key)),
    );
  return [
    ...seen.map(({ ref }) => ({
      object: ref,
      reason: `the nodes that this autoscaler would add are not counted; ${declare}`,
    })),
    ...(isMarked && seen.length === 0
      ? [
          {
            object: CLUSTER_REF,
            reason: `an autoscaler manages its nodes, and those that it would add are not counted; ${declare}`,
          },
        ]
      : []),
    ...unmatched.map((name) => ({
      object: CLUSTER_REF,
      reason: `the autoscaler's group ${name} has no node to go by, so those that it would add are not counted; a NodeGroup with a template declares them`,
    })),
  ];
}

export function nodeAutoscalers(surroundings: Surroundings): Assumption[] {
  const { world } = surroundings;
  const bearsOn = (workload: Workload): boolean => mayUseNewNode(world, workload);
  const unsized = world.cluster.nodeGroups.autoscaled.filter(({ sizes }) => sizes.length === 0);
  return [
    ...unreadAutoscalers(surroundings).map((each): Assumption => ({ ...each, doubts: ['nodes'], bearsOn })),
    ...unsized.map((template): Assumption => ({
      object: template.group.ref,
      reason: `the size of its new nodes is not known, so they are not counted; the template of a NodeGroup named ${template.group.name} gives it`,
      doubts: ['nodes'],
      bearsOn: (workload) =>
        bearsOn(workload) &&
        [...workload.pods].some((pod) => world.scheduler.nodeSets.of(pod.template).future.includes(template)),
    })),
  ];
}
