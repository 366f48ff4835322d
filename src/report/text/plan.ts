import type { Plan, PlannedNode, PlannedPod } from '../../commands/plan.ts';
import { groupBy } from '../../model/collections.ts';
import { refKey } from '../../model/document.ts';
import { formatAmount } from '../../model/quantity.ts';
import { count, listOf, safe } from '../../model/words.ts';
import { describeConfinement } from '../../placement/daemon-sets.ts';
import { arbiterLines } from './arbiter.ts';
import { caveatLines, releaseLines } from './findings.ts';
import { hostedLines } from './hosted.ts';
import { table } from './table.ts';
import { joinLines, textStyle, type TextStyle, wrap } from './terminal.ts';

function fullness({ allocatable, requested }: PlannedNode, resource: 'cpu' | 'memory' | 'pods'): string {
  const used = formatAmount(resource, requested[resource]);
  if (!allocatable?.[resource]) return used;
  const share = resource === 'pods' ? '' : ` (${Math.round((100 * requested[resource]) / allocatable[resource])}%)`;
  return `${used} of ${formatAmount(resource, allocatable[resource])}${share}`;
}

function workloadRows(pods: readonly PlannedPod[], { verbose }: TextStyle): string[][] {
  return [...groupBy(pods, ({ owner }) => refKey(owner))].map(([owner, own]) => {
    const nodes = [...groupBy(own, ({ node }) => node ?? 'Pending')].map(([node, there]) =>
      there.length > 1 ? `${node} x${there.length}` : node,
    );
    return [owner, String(own.length), listOf(nodes.sort(), verbose ? Infinity : 3)];
  });
}

function preemptionLines({ preemptions = [] }: Plan, style: TextStyle): string[] {
  return [...groupBy(preemptions, ({ owner }) => refKey(owner))].flatMap(([owner, own]) => {
    const victims = own.flatMap((each) => each.victims.map((victim) => `${victim} on ${each.node}`));
    return [
      '',
      `${style.colors.bold(safe(owner))}: preempts ${count(victims.length, 'running pod')}`,
      ...wrap(listOf(victims, style.verbose ? Infinity : 10), style, '  '),
    ];
  });
}

export function planText(plan: Plan, style: TextStyle = textStyle()): string {
  const { bold, red, green } = style.colors;
  const { nodes, pods, topology } = plan;
  const pending = pods.filter(({ node }) => node === null);
  const added = plan.nodesAdded ? `, ${plan.nodesAdded.length} of them added by an autoscaler` : '';
  const on = `placed on ${count(nodes.length, 'node')}${added}`;
  const shape = topology.controlPlane
    ? [safe(`Control plane ${topology.controlPlane}, infrastructure ${topology.infrastructure}.`)]
    : [];
  const nodeRows = nodes.map((node) => [
    node.name,
    node.roles.join(',') || '-',
    node.zone ?? '-',
    fullness(node, 'cpu'),
    fullness(node, 'memory'),
    fullness(node, 'pods'),
  ]);
  return joinLines([
    bold(
      pending.length === 0
        ? green(`All ${count(pods.length, 'pod')} ${on}.`)
        : red(`${count(pending.length, 'pod')} Pending; ${pods.length - pending.length} ${on}.`),
    ),
    ...shape,
    ...[...groupBy(pending, ({ owner }) => refKey(owner))].flatMap(([owner, own]) => [
      '',
      `${bold(safe(owner))}: ${own.length} Pending`,
      ...wrap(own[0]!.reason ?? '', style, '  Why:       '),
      ...wrap(own[0]!.message ?? '', { ...style, width: Infinity }, '  Scheduler: '),
    ]),
    ...preemptionLines(plan, style),
    '',
    ...table(['NODE', 'ROLES', 'ZONE', 'CPU', 'MEMORY', 'PODS'], nodeRows, style),
    '',
    ...table(['WORKLOAD', 'PODS', 'NODES'], workloadRows(pods, style), style),
    ...(plan.confined ?? []).flatMap((each) => [
      '',
      ...wrap(
        `Placement ${each.placement} ${describeConfinement(each, style.verbose ? Infinity : undefined)}.`,
        style,
        '',
      ),
    ]),
    ...arbiterLines(plan, style),
    ...hostedLines(plan, style),
    ...caveatLines(plan.coverage, plan.notModelled, style),
    ...releaseLines(plan.kubernetes, style),
  ]);
}
