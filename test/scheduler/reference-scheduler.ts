// The scheduler at its plainest: no index, cache or running count, only the pods and nodes as they stand.
// It covers what random-cluster.ts makes, all in one namespace.
import { amountOf } from '../../src/model/quantity.ts';
import { selects, selectsNode, termMatches } from '../../src/model/selector.ts';
import { tolerates } from '../../src/model/taints.ts';
import { HOST, ZONE } from '../support/objects.ts';

export interface PlainNode {
  name: string;
  labels: Record<string, string>;
  taints: any[];
  allocatable: Record<string, any>;
}

export interface PlainPod {
  labels: Record<string, string>;
  spec: any;
  ownerSelector?: any;
  node?: PlainNode;
  terminating?: boolean;
}

const total = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);
const request = (pod: PlainPod, resource: string, fallback?: string) =>
  total(pod.spec.containers.map((each: any) => amountOf(resource, each.resources?.requests?.[resource] ?? fallback)));
const ports = (pod: PlainPod) =>
  pod.spec.containers.flatMap((each: any) => each.ports ?? []).map((port: any) => port.hostPort);
const required = (pod: PlainPod, kind: string): any[] =>
  pod.spec.affinity?.[kind]?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
const preferred = (pod: PlainPod, kind: string): any[] =>
  pod.spec.affinity?.[kind]?.preferredDuringSchedulingIgnoredDuringExecution ?? [];
const matches = (term: any, pod: PlainPod) => selects(term.labelSelector, pod.labels);
const together = (key: string, a: PlainNode, b: PlainNode) => key in a.labels && a.labels[key] === b.labels[key];
const untolerated = (pod: PlainPod, node: PlainNode, soft = false) =>
  node.taints.filter(
    (taint) => (taint.effect === 'PreferNoSchedule') === soft && !tolerates(pod.spec.tolerations, taint),
  );
const constraints = (pod: PlainPod, when: string): any[] =>
  (pod.spec.topologySpreadConstraints ?? []).filter((each: any) => each.whenUnsatisfiable === when);

function spreadCount(
  pod: PlainPod,
  constraint: any,
  all: any[],
  { nodes, pods }: { nodes: PlainNode[]; pods: PlainPod[] },
) {
  const eligible = nodes.filter(
    (node) =>
      all.every(({ topologyKey }) => topologyKey in node.labels) &&
      selectsNode(pod.spec, node) &&
      (constraint.nodeTaintsPolicy !== 'Honor' || untolerated(pod, node).length === 0),
  );
  const counted = pods.filter(
    (other) => !other.terminating && eligible.includes(other.node!) && matches(constraint, other),
  );
  return {
    eligible,
    count: (node: PlainNode) => counted.filter((other) => together(constraint.topologyKey, node, other.node!)).length,
  };
}

function fits(pod: PlainPod, node: PlainNode, nodes: PlainNode[], pods: PlainPod[]) {
  const here = pods.filter((other) => other.node === node);
  const near = (term: any) => pods.filter((other) => together(term.topologyKey, node, other.node!));
  const hard = constraints(pod, 'DoNotSchedule');
  const drawn = required(pod, 'podAffinity');
  const isPartner = (other: PlainPod) => drawn.every((term) => matches(term, other));
  const first =
    isPartner(pod) &&
    !pods.some((other) => isPartner(other) && drawn.some((term) => term.topologyKey in other.node!.labels));
  return (
    untolerated(pod, node).length === 0 &&
    selectsNode(pod.spec, node) &&
    !here.some((other) => ports(other).some((port: number) => ports(pod).includes(port))) &&
    ['cpu', 'memory'].every(
      (name) =>
        request(pod, name) === 0 ||
        total([pod, ...here].map((each) => request(each, name))) <= amountOf(name, node.allocatable[name]),
    ) &&
    hard.every((constraint) => {
      const { eligible, count } = spreadCount(pod, constraint, hard, { nodes, pods });
      const domains = new Set(eligible.map(({ labels }) => labels[constraint.topologyKey])).size;
      const least = domains < (constraint.minDomains ?? 1) ? 0 : Math.min(...eligible.map(count));
      return (
        constraint.topologyKey in node.labels &&
        count(node) + Number(matches(constraint, pod)) - least <= constraint.maxSkew
      );
    }) &&
    drawn.every((term) => term.topologyKey in node.labels && (first || near(term).some(isPartner))) &&
    required(pod, 'podAntiAffinity').every((term) => !near(term).some((other) => matches(term, other))) &&
    pods.every((other) =>
      required(other, 'podAntiAffinity').every((term) => !(matches(term, pod) && near(term).includes(other))),
    )
  );
}

function spreadScores(pod: PlainPod, feasible: PlainNode[], nodes: PlainNode[], pods: PlainPod[]) {
  const explicit = pod.spec.topologySpreadConstraints?.length > 0;
  if (!explicit && !pod.ownerSelector) return feasible.map(() => 0);
  const defaults = Object.entries({ [HOST]: 3, [ZONE]: 5 }).map(([topologyKey, maxSkew]) => ({
    topologyKey,
    maxSkew,
    labelSelector: pod.ownerSelector,
  }));
  const soft = explicit ? constraints(pod, 'ScheduleAnyway') : defaults;
  const scored = feasible.filter((node) => !explicit || soft.every(({ topologyKey }) => topologyKey in node.labels));
  const term = (node: PlainNode, constraint: any) => {
    const size = new Set(scored.map(({ labels }) => labels[constraint.topologyKey])).size;
    const { count } = spreadCount(pod, constraint, explicit ? soft : [], { nodes, pods });
    return constraint.topologyKey in node.labels ? count(node) * Math.log(size + 2) + (constraint.maxSkew - 1) : 0;
  };
  const raw = (node: PlainNode) => Math.round(total(soft.map((constraint) => term(node, constraint))));
  const [low, high] = [Math.min(...scored.map(raw)), Math.max(...scored.map(raw))];
  return feasible.map((node) =>
    !scored.includes(node) ? 0 : high === 0 ? 100 : Math.floor((100 * (high + low - raw(node))) / high),
  );
}

function affinityScores(pod: PlainPod, feasible: PlainNode[], pods: PlainPod[]) {
  const weighted = (owner: PlainPod) => [
    ...preferred(owner, 'podAffinity').map(({ weight, podAffinityTerm }) => ({ ...podAffinityTerm, weight })),
    ...preferred(owner, 'podAntiAffinity').map(({ weight, podAffinityTerm }) => ({
      ...podAffinityTerm,
      weight: -weight,
    })),
  ];
  const pulls = (other: PlainPod) => [
    ...weighted(pod).filter((term) => matches(term, other)),
    ...[...weighted(other), ...required(other, 'podAffinity').map((term) => ({ ...term, weight: 1 }))].filter((term) =>
      matches(term, pod),
    ),
  ];
  const raw = feasible.map((node) =>
    total(
      pods.flatMap((other) =>
        pulls(other).map((term) => (together(term.topologyKey, node, other.node!) ? term.weight : 0)),
      ),
    ),
  );
  const [low, high] = [Math.min(...raw), Math.max(...raw)];
  return raw.map((value) => (high === low ? 0 : Math.trunc(100 * ((value - low) / (high - low)))));
}

function resourceScore(pod: PlainPod, node: PlainNode, pods: PlainPod[]) {
  const all = [pod, ...pods.filter((other) => other.node === node)];
  const has = (name: string) => amountOf(name, node.allocatable[name]);
  const used = (name: string, fallback?: string) => total(all.map((each) => request(each, name, fallback)));
  const free = (name: string, fallback: string) =>
    Math.floor((Math.max(0, has(name) - used(name, fallback)) * 100) / has(name));
  const share = (name: string) => Math.min(1, used(name) / has(name));
  return (
    Math.floor((free('cpu', '100m') + free('memory', '200Mi')) / 2) +
    Math.trunc((1 - Math.abs((share('cpu') - share('memory')) / 2)) * 100)
  );
}

export function referenceAnswer(pod: PlainPod, nodes: PlainNode[], pods: PlainPod[]) {
  const feasible = nodes.filter((node) => fits(pod, node, nodes, pods));
  const scaled = (raw: number[]) => raw.map((value) => Math.floor((100 * value) / (Math.max(...raw) || 1)));
  const taints = scaled(feasible.map((node) => untolerated(pod, node, true).length));
  const liked = scaled(
    feasible.map((node) =>
      total(
        preferred(pod, 'nodeAffinity').map(({ weight, preference }) => (termMatches(preference, node) ? weight : 0)),
      ),
    ),
  );
  const [spread, affinity] = [spreadScores(pod, feasible, nodes, pods), affinityScores(pod, feasible, pods)];
  const totals = feasible.map(
    (node, at) =>
      3 * (100 - taints[at]!) + 2 * (liked[at]! + spread[at]! + affinity[at]!) + resourceScore(pod, node, pods),
  );
  const names = feasible.map(({ name }) => name);
  return { feasible: names, best: names.filter((_, at) => totals[at] === Math.max(...totals)) };
}
