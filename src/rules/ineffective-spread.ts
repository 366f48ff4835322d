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
  /** It leaves pods Pending rather than together, which `unschedulable` reports. */
  refusesMissingKey: boolean;
  refusesOneDomain: boolean;
}

interface Fault {
  message: string;
  remedy: string;
  severity?: Severity;
}

function separationsOf({ spread, terms }: Template): Separation[] {
  return [
    ...spread.map((each) => ({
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

function selectorFault(world: World, template: Template, separation: Separation): Fault | undefined {
  const { name, selector, group, topology, refusesOneDomain } = separation;
  if (group && template.groups.includes(group)) return undefined;
  // Keeping away from another workload is a fair use of anti-affinity, as is a rule for pods of other tenants.
  const others = group?.templates.some(({ workload }) => workload.pods.size > 0);
  const excludes = selector?.matchExpressions?.some(({ operator }) => operator === 'NotIn');
  const hasOwn = separationsOf(template).some((each) => each.group && template.groups.includes(each.group));
  if (name === 'anti-affinity' && (others || excludes || hasOwn)) return undefined;
  const { replicas } = template.workload;
  const domains = domainCount(world, template, topology);
  const short = name === 'anti-affinity' && refusesOneDomain && domains > 0 && domains < replicas;
  const needs = short ? ` It will then need ${replicas} domains of ${topology.key}, and has ${domains}.` : '';
  return {
    message: `Its ${name} selects ${formatSelector(selector)}, which does not count its own pods, so nothing keeps them apart.`,
    remedy: `Set the labelSelector to the pods' own labels.${needs}`,
  };
}

function domainFault({ world, cluster }: RuleContext, template: Template, separation: Separation): Fault | undefined {
  const { name, topology, refusesMissingKey, refusesOneDomain } = separation;
  if (world.scheduler.nodeSets.of(template).candidates.length === 0) return undefined;
  const domains = domainCount(world, template, topology);
  if (domains > 1 || (domains === 0 ? refusesMissingKey : refusesOneDomain)) return undefined;
  // Manifests made for any cluster ask for zones as well as hosts, and hosts are all that some clusters have.
  const covered =
    topology.values.length < 2 &&
    separationsOf(template).some((each) => domainCount(world, template, each.topology) > 1);
  const inevitable = cluster.nodes.length === 1 && !(refusesMissingKey && topology.key !== HOSTNAME);
  const severity = covered || inevitable ? 'note' : 'warning';
  if (domains === 0) {
    const remedy = `Correct the topologyKey (${HOSTNAME} is on every node), or label the nodes.`;
    return {
      severity,
      message: `Its ${name} is over ${topology.key}, which none of its nodes has, so it separates nothing.`,
      remedy,
    };
  }
  const floor = name === 'topology spread' ? '; minDomains: 2 makes a pod wait for one' : '';
  return {
    severity,
    message: `Its ${name} over ${topology.key} sees one domain, so it separates nothing.`,
    remedy: `Give it nodes in a second domain${floor}.`,
  };
}

export const ineffectiveSpread: Rule = {
  name: 'ineffective-spread',
  severity: 'warning',
  summary: 'A spread or anti-affinity rule separates nothing',
  needs: 'objects',
  *check(context) {
    for (const workload of context.workloads) {
      if (context.cluster.nodes.length > 0 && !context.platform.owns(workload))
        yield* rolloutSkewViolations(context.world, workload, context.effort);
      const template = workload.replicas > 1 ? activePods(workload).at(-1)?.template : undefined;
      for (const separation of template ? separationsOf(template) : []) {
        const fault =
          selectorFault(context.world, template!, separation) ?? domainFault(context, template!, separation);
        if (!fault) continue;
        // The owner of a cluster cannot edit its platform's rules.
        yield { about: workload, ...fault, ...(context.platform.owns(workload) && { severity: 'note' }) };
      }
    }
  },
};
