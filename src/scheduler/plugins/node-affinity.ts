import type { Cluster } from '../../model/cluster.ts';
import { memo } from '../../model/collections.ts';
import type { Node } from '../../model/node.ts';
import { HOSTNAME } from '../../model/objects.ts';
import type { PodSpec } from '../../model/objects.ts';
import type { Pod, Template } from '../../model/pod.ts';
import type { Profile } from '../../model/profile.ts';
import {
  allNodeTerms,
  formatRequirement,
  labelOf,
  preferredNodeTerms,
  requiredNodeTerms,
  termMatches,
} from '../../model/selector.ts';
import { readsLabels, readsNames, STATIC } from '../declaration.ts';
import { normalize } from '../framework.ts';
import type { Context, Filter, FilterPlugin, Plugin, ScorePlugin } from '../framework.ts';
import { nodesNamedBy } from '../selections.ts';

/** The only nodes that are tried, when every required term names its nodes. */
export function namedNodes({ pinnedTo, template }: Pod): string[] | undefined {
  if (pinnedTo !== undefined) return [pinnedTo];
  return template.profile.noPreFilter.has('NodeAffinity') ? undefined : nodesNamedBy(template.spec);
}

function mismatches(spec: PodSpec, node: Node): string[] {
  const has = (key: string): string => {
    const value = labelOf(node.labels, key);
    return value === undefined ? 'the node has no such label' : `the node has ${key}=${value}`;
  };
  const selector = Object.entries(spec.nodeSelector ?? {})
    .filter(([key, value]) => node.labels[key] !== value)
    .map(([key, value]) => `nodeSelector needs ${key}=${value}, and ${has(key)}`);
  const terms = requiredNodeTerms(spec) ?? [];
  if (terms.some((term) => termMatches(term, node))) return selector;
  const unmet = terms.map(({ matchExpressions = [] }) => {
    const failing = matchExpressions.find((each) => !termMatches({ matchExpressions: [each] }, node));
    return failing
      ? `node affinity needs ${formatRequirement(failing)}, and ${has(failing.key)}`
      : 'node affinity does not name the node';
  });
  return [...selector, ...unmet];
}

/** A profile's `addedAffinity`, as if a pod had it. */
const addedBy = ({ args }: Profile): PodSpec => ({ affinity: { nodeAffinity: args.addedAffinity } });

/** A node selector alone says the same of all nodes with the same values of its labels. */
function likenessUnder(cluster: Cluster, spec: PodSpec): Filter['likeness'] {
  if (requiredNodeTerms(spec)) return undefined;
  const labels = Object.keys(spec.nodeSelector ?? {}).map((key) => cluster.topology(key));
  if (labels.every(({ values }) => values.length === 0)) return 'all';
  return (node) => labels.map(({ domainOf }) => domainOf[node]).join();
}

function filter({ cluster, nodeSets, profile }: Context): FilterPlugin {
  const allowed = nodeSets.selections.ofProfile(profile).members;
  return (pod) => {
    if (namedNodes(pod)?.length === 0) return { refusal: 'pod affinity terms conflict' };
    const { selected } = nodeSets.of(pod.template);
    return {
      passes: (node) => selected[node] === 1,
      likeness: profile.args.addedAffinity ? undefined : likenessUnder(cluster, pod.template.spec),
      reject: (node) =>
        allowed[node.index] === 1
          ? {
              reasons: ["node(s) didn't match Pod's node affinity/selector"],
              resolvable: false,
              details: () => mismatches(pod.template.spec, node),
            }
          : {
              reasons: ["node(s) didn't match scheduler-enforced node affinity"],
              resolvable: false,
              details: () => mismatches(addedBy(profile), node).map((text) => `its scheduler profile's added ${text}`),
            },
    };
  };
}

function score({ nodeSets, profile }: Context): ScorePlugin {
  const added = preferredNodeTerms(addedBy(profile));
  const byTemplate = new Map<Template, { weight: number; members: Uint8Array }[]>();
  return {
    weight: 2,
    score: ({ template }, nodes, out) => {
      const terms = [...added, ...preferredNodeTerms(template.spec)];
      if (terms.length === 0) return undefined;
      const preferences = memo(byTemplate, template, () =>
        terms.map(({ weight, preference }) => ({ weight, members: nodeSets.selections.ofTerm(preference).members })),
      );
      out.fill(0, 0, nodes.length);
      for (const { weight, members } of preferences) {
        for (let at = 0; at < nodes.length; at++) out[at]! += weight * members[nodes[at]!]!;
      }
      return normalize(out, nodes.length);
    },
  };
}

function reads(cluster: Cluster): (node: Node) => unknown {
  const specs = [
    ...[...cluster.profiles.values()].map(addedBy),
    ...cluster.templates.all.map(({ spec }) => spec),
    ...cluster.workloads.flatMap(({ spec, controller }) => (controller.isStatic ? [] : (spec?.template.spec ?? []))),
  ];
  const names = specs.flatMap(({ nodeName, nodeSelector }) => [nodeName, nodeSelector?.[HOSTNAME]]);
  const [labelsOf, nameOf] = [readsLabels(cluster), readsNames(specs.flatMap(allNodeTerms), names)];
  return (node) => [labelsOf(node), nameOf(node)];
}

export const nodeAffinity: Plugin = {
  name: 'NodeAffinity',
  filter,
  score,
  precomputed: true,
  declares: { ...STATIC, reads },
};
