import type { World } from '../control-plane/world.ts';
import { memo } from '../model/collections.ts';
import type { PodGroup } from '../model/groups.ts';
import type { TopologyDomains } from '../model/node.ts';
import { HOSTNAME } from '../model/objects.ts';
import type { LabelSelector } from '../model/objects.ts';
import { activePods } from '../model/pod.ts';
import type { Template } from '../model/pod.ts';
import { formatSelector } from '../model/selector.ts';
import { isHard } from '../scheduler/spread-domains.ts';
import { rolloutSkewViolations } from './shared/rollout-skew.ts';
import type { Rule, RuleContext, Severity } from './shared/rule.ts';

/** A spread constraint or an anti-affinity term. */
interface Separation {
  name: string;
  topology: TopologyDomains;
  selector: LabelSelector | undefined;
  group: PodGroup | undefined;
  /** In these two cases the pods stay Pending instead of sharing a domain, and `unschedulable` reports that. */
  refusesMissingKey: boolean;
  refusesOneDomain: boolean;
}

interface Defect {
  message: string;
  remedy: string;
  severity?: Severity;
}

function separationsOf({ spec, spread, terms }: Template): Separation[] {
  // The defaults of a scheduler profile are not the workload's to change.
  const own = spec.topologySpreadConstraints?.length ? spread : [];
  return [
    ...own.map((each) => ({
      name: 'topology spread',
      topology: each.topology,
      selector: each.constraint.labelSelector,
      group: each.group,
      refusesMissingKey: isHard(each),
      refusesOneDomain: isHard(each) && (each.constraint.minDomains ?? 1) > 1,
    })),
    ...terms
      .filter(({ anti }) => anti)
      .map(({ topology, written, group, required }) => ({
        name: 'anti-affinity',
        topology,
        selector: written.labelSelector,
        group,
        refusesMissingKey: false,
        refusesOneDomain: required,
      })),
  ];
}

const newDomainCounts = (): Map<string, number> => new Map();

function domainCount(world: World, template: Template, { key, domainOf }: TopologyDomains): number {
  const { id, candidates } = world.scheduler.nodeSets.of(template);
  return memo(
    world.derived(newDomainCounts),
    `${id} ${key}`,
    () => new Set(candidates.map((node) => domainOf[node]!).filter((domain) => domain >= 0)).size,
  );
}

/** Anti-affinity may be meant to keep away from another workload, or from the pods of other tenants. */
function targetsOtherPods(template: Template, { selector, group }: Separation): boolean {
  const others = group?.templates.some(({ workload }) => workload.pods.size > 0);
  const excludes = selector?.matchExpressions?.some(({ operator }) => operator === 'NotIn');
  const hasOwn = separationsOf(template).some((each) => each.group && template.groups.includes(each.group));
  return Boolean(others || excludes || hasOwn);
}

function selectorDefect(world: World, template: Template, separation: Separation): Defect | undefined {
  const { name, selector, group, topology, refusesOneDomain } = separation;
  if (group && template.groups.includes(group)) return undefined;
  if (name === 'anti-affinity' && targetsOtherPods(template, separation)) return undefined;
  const { replicas } = template.workload;
  const domains = domainCount(world, template, topology);
  const tooFewDomains = name === 'anti-affinity' && refusesOneDomain && domains > 0 && domains < replicas;
  const needs = tooFewDomains ? ` It will then need ${replicas} domains of ${topology.key}, and has ${domains}.` : '';
  return {
    message: `Its ${name} selects ${formatSelector(selector)}, which does not match its own pods, so nothing keeps them apart.`,
    remedy: `Set the labelSelector of its ${name} to the pods' own labels.${needs}`,
  };
}

function domainDefect({ world, cluster }: RuleContext, template: Template, separation: Separation): Defect | undefined {
  const { name, topology, refusesMissingKey, refusesOneDomain } = separation;
  if (world.scheduler.nodeSets.of(template).candidates.length === 0) return undefined;
  const domains = domainCount(world, template, topology);
  if (domains > 1 || (domains === 0 ? refusesMissingKey : refusesOneDomain)) return undefined;
  // Portable manifests spread over zones as well as hosts, and some clusters have no zones.
  const covered =
    topology.values.length < 2 &&
    separationsOf(template).some((each) => domainCount(world, template, each.topology) > 1);
  const inevitable = cluster.nodes.length === 1 && !(refusesMissingKey && topology.key !== HOSTNAME);
  const severity = covered || inevitable ? 'note' : 'warning';
  if (domains === 0) {
    const remedy = `Correct the topologyKey (${HOSTNAME} is on every node), or label the nodes.`;
    return {
      severity,
      message: `Its ${name} has topologyKey ${topology.key}, but none of its nodes has that label, so it does not keep the pods apart.`,
      remedy,
    };
  }
  const minDomains =
    name === 'topology spread' ? ' With minDomains: 2 on the constraint, a pod stays Pending until there is one.' : '';
  return {
    severity,
    message: `Its ${name} has topologyKey ${topology.key}, but all its nodes are in one domain, so it does not keep the pods apart.`,
    remedy: `Add a node that it can run on with a different value of ${topology.key}.${minDomains}`,
  };
}

export const ineffectiveSpread: Rule = {
  name: 'ineffective-spread',
  severity: 'warning',
  summary: 'A topology spread constraint or anti-affinity term does not keep pods apart',
  needs: 'pods',
  withoutNodes: true,
  *check(context) {
    for (const workload of context.workloads) {
      if (context.cluster.nodes.length > 0 && !context.platform.owns(workload))
        yield* rolloutSkewViolations(context.world, workload, context.effort, () =>
          context.scenarios.leaveUndecided('rollout', workload),
        );
      const template = workload.replicas > 1 ? activePods(workload).at(-1)?.template : undefined;
      for (const separation of template ? separationsOf(template) : []) {
        const defect =
          selectorDefect(context.world, template!, separation) ?? domainDefect(context, template!, separation);
        if (!defect) continue;
        // The owner of a cluster cannot edit its platform's rules.
        yield {
          about: workload,
          certainty: 'always',
          anyPlacement: true,
          ...defect,
          ...(context.platform.owns(workload) && { severity: 'note' }),
        };
      }
    }
  },
};
