/** `check` must report what `simulate` proves of a single step, and nothing that it disproves. */
import { check } from '../../../src/index.ts';
import type { Finding, SimulateOptions, Simulation } from '../../../src/index.ts';
import { inputOf } from '../../support/objects.ts';
import type { KubeObject } from '../support/api.ts';
import { CRASHES } from '../support/isolate.ts';

interface Evidence {
  dump: KubeObject[];
  findings: Finding[];
  simulation: Simulation;
}

function rolloutAgrees(name: string, { dump, findings, simulation }: Evidence) {
  // Pods that wait or crash already are not the next rollout's fault.
  const own = dump.filter(({ kind, metadata }) => kind === 'Pod' && metadata.labels?.app === name);
  const unhealthy = own.some(({ metadata, spec }) => !spec.nodeName || metadata.annotations?.[CRASHES]);
  const stalls = findings.some(({ rule, object }) => rule === 'rollout-stalls' && object.name === name);
  return { 'rollout-stalls': unhealthy || stalls === !simulation.completes };
}

function drainAgrees(node: string, { dump, findings, simulation }: Evidence) {
  // check leaves a dead node undrained.
  if (dump.find(({ metadata }) => metadata.name === node)!.status.conditions[0].status !== 'True') return {};
  const reports = (rule: string) => findings.some((finding) => finding.rule === rule && finding.nodes.includes(node));
  const strands = simulation.findings.some(({ rule }) => rule === 'drain-strands');
  return {
    'drain-blocked': reports('drain-blocked') === !simulation.completes,
    'drain-strands': !simulation.completes || reports('drain-strands') === strands,
  };
}

function lossAgrees(node: string, { findings, simulation }: Evidence) {
  if (node.includes('=')) return {};
  const short = simulation.findings.some(({ rule, severity }) => rule === 'no-failover-room' && severity !== 'note');
  const named = findings.some(
    ({ rule, message }) => rule === 'no-failover-room' && message.includes(`Losing ${node} `),
  );
  return { 'no-failover-room': short || !named };
}

export function conflictingRules(dump: KubeObject[], options: SimulateOptions, simulation: Simulation): string[] {
  const [step, ...later] = options.disruptions ?? [];
  if (later.length > 0) return [];
  const evidence = { dump, simulation, findings: check(inputOf(dump)).findings };
  const byRule = () => {
    if (!step) return rolloutAgrees(options.rollout!.split('/').at(-1)!, evidence);
    return 'drain' in step ? drainAgrees(step.drain, evidence) : lossAgrees(step.lose, evidence);
  };
  return Object.entries(byRule()).flatMap(([rule, agrees]) => (agrees ? [] : [rule]));
}
