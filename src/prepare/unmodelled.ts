import { withDefaults } from '../control-plane/apiserver/pod-defaults.ts';
import type { World } from '../control-plane/world.ts';
import { type Documents, type NotModelled, refOf } from '../model/document.ts';
import { podSpecOf, someTemplate, type Workload } from '../model/pod.ts';
import { DEFAULT_SCHEDULER } from '../model/profile.ts';
import { podRequests } from '../model/requests.ts';
import { unreadControlPlanes } from '../platforms/machines/control-planes.ts';
import { claimsOf } from '../scheduler/claims.ts';
import type { Assumption } from './assumptions.ts';
import {
  deschedulers,
  evictionWebhooks,
  nodeAutoscalers,
  operatedPdbs,
  type Surroundings,
} from './unmodelled-controllers.ts';
import { pdbsWithStaleScale, pdbsWithStaleHealth } from './unmodelled-pdb-status.ts';
import { idleCronJobs, jobExitCodes, podFinalizers } from './unmodelled-endings.ts';

function otherSchedulers({ world }: Surroundings): Assumption[] {
  return world.cluster.workloads.flatMap((workload): Assumption[] => {
    const { schedulerName } = podSpecOf(workload);
    const name = schedulerName || DEFAULT_SCHEDULER;
    const reasons = world.cluster.profiles
      .get(name)
      ?.unmodelled.map((what) => `its scheduler profile ${name} ${what}`) ?? [
      `its scheduler is ${name}; it is scheduled as the default scheduler would, and not reported if that fails`,
    ];
    return reasons.map((reason) => ({ object: workload.ref, reason, doubts: ['scheduling'], bearsOn: workload }));
  });
}

function deviceClaims({ world }: Surroundings): Assumption[] {
  const reason = 'its resourceClaims are assumed to be satisfied on any node';
  return world.cluster.workloads
    .filter((workload) => (someTemplate(workload)?.spec ?? podSpecOf(workload)).resourceClaims?.length)
    .map((workload) => ({ object: workload.ref, reason, doubts: ['scheduling'], bearsOn: workload }));
}

function deviceResources({ world: { cluster } }: Surroundings): Assumption[] {
  if (cluster.deviceResources.size === 0) return [];
  return cluster.workloads.flatMap((workload) =>
    [...podRequests(withDefaults(podSpecOf(workload))).keys()]
      .filter((name) => cluster.deviceResources.has(name))
      .map((name): Assumption => {
        const reason = `a DeviceClass supplies its ${name}, which is assumed to be free on any node that does not list it`;
        return { object: workload.ref, reason, doubts: ['scheduling'], bearsOn: workload };
      }),
  );
}

function unknownVolumeDrivers({ world: { cluster } }: Surroundings): Assumption[] {
  const { storage, workloads } = cluster;
  return workloads.flatMap((workload): Assumption[] => {
    const written = podSpecOf(workload).volumes?.flatMap((each) => each.persistentVolumeClaim?.claimName ?? []) ?? [];
    const name = written.find((each) => {
      const claim = storage.claims.get(`${workload.ref.namespace}/${each}`);
      return claim && storage.attachesToOneNode(claim) === undefined;
    });
    if (name === undefined) return [];
    const reason = `the CSIDriver of claim ${name} is not in the input, so its ReadWriteOnce volume is assumed to attach to one node`;
    return [{ object: workload.ref, reason, doubts: ['attachment'], bearsOn: workload }];
  });
}

function unknownOwners({ world }: Surroundings): Assumption[] {
  return world.cluster.workloads
    .filter(({ controller, nodeBound }) => !controller.modelled && !nodeBound)
    .map((workload) => ({
      object: workload.ref,
      reason: `the kind ${workload.ref.kind} is not known; it is assumed to replace an evicted pod with an identical one`,
      // OLM, which every OpenShift cluster runs, does just that for its catalogs.
      doubts: workload.ref.kind === 'CatalogSource' ? [] : ['replacement'],
      bearsOn: workload,
    }));
}

function doubtfulEvictions({ world }: Surroundings): Assumption[] {
  return world.cluster.workloads.flatMap((workload): Assumption[] => {
    const reason = workload.spec?.operated?.evictionDoubt;
    return reason ? [{ object: workload.ref, reason, doubts: ['eviction'], bearsOn: workload }] : [];
  });
}

/** Each cause of a lower certainty. Whoever models one takes it off this list. */
const CAUSES = [
  otherSchedulers,
  deviceClaims,
  deviceResources,
  unknownVolumeDrivers,
  unknownOwners,
  podFinalizers,
  idleCronJobs,
  jobExitCodes,
  doubtfulEvictions,
  operatedPdbs,
  pdbsWithStaleScale,
  pdbsWithStaleHealth,
  evictionWebhooks,
  deschedulers,
  nodeAutoscalers,
];

export function assumptionsIn(surroundings: Surroundings): Assumption[] {
  return CAUSES.flatMap((cause) => cause(surroundings));
}

export const PENDING_FITS =
  'a pod is Pending in the input, but it fits on a node, so it is assumed to be scheduled there';

function defaultsFor({ seenPending, cluster }: World, workload: Workload): string[] {
  const pod = workload.pods.values().next().value;
  const reasons = seenPending.has(workload) && [...workload.pods].every(({ node }) => node) ? [PENDING_FITS] : [];
  if (workload.spec?.operated?.assumes) reasons.push(workload.spec.operated.assumes);
  if (pod?.template.claims.some(({ ephemeral }) => ephemeral && pod.template.quotas?.ofClaim(ephemeral).size))
    reasons.push('the claims of its ephemeral volumes are assumed to fit the ResourceQuotas of its namespace');
  const claims = pod?.template.claims.length ? claimsOf(cluster.storage, pod) : undefined;
  return claims && 'assumed' in claims ? [...reasons, ...claims.assumed] : reasons;
}

/** The stated defaults, and what the model cannot check. These lower no certainty. */
export function unmodelled(documents: Documents, world: World): NotModelled[] {
  const { nodes, workloads } = world.cluster;
  const about = (list: readonly { object: Parameters<typeof refOf>[0] }[], reason: string): NotModelled[] =>
    list.map(({ object }) => ({ object: refOf(object), reason }));
  return [
    ...about(
      nodes.filter(({ sized }) => !sized).map(({ document }) => document),
      'its capacity is not in the input, so it is assumed to have unlimited capacity',
    ),
    ...workloads.flatMap((workload) =>
      defaultsFor(world, workload).map((reason) => ({ object: workload.ref, reason })),
    ),
    ...unreadControlPlanes(documents),
    ...world.assumptions,
  ];
}
