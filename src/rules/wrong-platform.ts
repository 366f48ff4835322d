import type { World } from '../control-plane/world.ts';
import { unique } from '../model/collections.ts';
import type { Node } from '../model/node.ts';
import { activePods, type Pod, type Workload } from '../model/pod.ts';
import { count, listOf } from '../model/words.ts';
import { outsized } from '../control-plane/closest-nodes.ts';
import {
  type Failures,
  failuresIn,
  PLATFORM_LABELS,
  type PlatformEvidence,
  platformEvidence,
  type PlatformLabel,
  nodePlatform,
} from './shared/platform-evidence.ts';
import type { Rule, Violation } from './shared/rule.ts';

/** The nodes that a workload can land on and cannot run on, by one label. */
export interface Mismatch {
  key: PlatformLabel;
  evidence: PlatformEvidence;
  nodes: Node[];
  /** The label's values on those nodes. */
  wrong: string[];
  /** The value to select, where just one is known to work. */
  right: string | undefined;
}

function nextPod({ controllers }: World, workload: Workload): Pod | undefined {
  if (workload.controller.bare) return activePods(workload)[0];
  const pod = controllers.specimen(workload);
  return 'rejected' in pod ? undefined : pod;
}

function landingNodes({ cluster, scheduler }: World, pod: Pod): Node[] {
  const fixed = pod.node ?? cluster.node(pod.nodeName);
  if (fixed) return [fixed];
  const reaches = scheduler.volumesReach(pod);
  const indexes = scheduler
    .candidates(pod)
    .filter((index) => reaches(index) && outsized(cluster, pod, index).length === 0);
  return Array.from(indexes, (index) => cluster.nodes[index]!);
}

/** The values of each label among the nodes. A shape that gives all its nodes one value has only assumed it. */
function platformsOf({ cluster: { nodes } }: World): Map<PlatformLabel, string[]> {
  return new Map(
    PLATFORM_LABELS.map((key) => {
      const values = unique(nodes.flatMap((node) => nodePlatform(node, key) ?? []));
      return [key, values.length === 1 && nodes.every(({ document }) => document.generated) ? [] : values];
    }),
  );
}

export function platformMismatches(world: World, workload: Workload, failures: Failures): Mismatch[] {
  const pod = workload.controller.isStatic || workload.nodeBound ? undefined : nextPod(world, workload);
  if (!pod) return [];
  return [...world.derived(platformsOf)].flatMap(([key, values]) => {
    const evidence = platformEvidence(workload, pod.template.spec, key, failures);
    if (!evidence || !values.some(evidence.excludes)) return [];
    const nodes = landingNodes(world, pod).filter((node) => {
      const value = nodePlatform(node, key);
      return value !== undefined && evidence.excludes(value);
    });
    const wrong = unique(nodes.map((node) => nodePlatform(node, key)!));
    const right = evidence.runsOn.length === 1 && values.includes(evidence.runsOn[0]!) ? evidence.runsOn[0] : undefined;
    return nodes.length > 0 ? { key, evidence, nodes, wrong, right } : [];
  });
}

function violationOf(world: World, workload: Workload, { key, evidence, nodes, wrong, right }: Mismatch): Violation {
  const names = nodes.map(({ name }) => name);
  const lands = workload.controller.perNode ? 'It has a pod for' : 'It can be scheduled on';
  const hasOther = !world.derived(platformsOf).get(key)!.every(evidence.excludes);
  const select = right
    ? `Set ${key}: ${right} in its nodeSelector`
    : hasOther
      ? `Require ${key} NotIn ${wrong.join(', ')} in its nodeAffinity`
      : `Add a node with another ${key} and select it`;
  return {
    about: workload,
    nodes: names,
    certainty: evidence.certain ? 'always' : 'unknown',
    message: `${lands} ${count(nodes.length, `${listOf(wrong)} node`)} (${listOf(names)}), and ${evidence.certain ? 'cannot' : 'seems unable to'} run there: ${evidence.because}.`,
    remedy: `${select}, or use an image and settings that work on ${listOf(wrong)}.`,
    restsOn: ['scheduling'],
  };
}

export const wrongPlatform: Rule = {
  name: 'wrong-platform',
  severity: 'warning',
  summary: 'A pod can land on an operating system or architecture that it cannot run on',
  needs: 'nodes',
  *check({ world, documents, workloads }) {
    const failures = failuresIn(documents);
    for (const workload of workloads)
      for (const mismatch of platformMismatches(world, workload, failures))
        yield violationOf(world, workload, mismatch);
  },
};
