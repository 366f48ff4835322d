/** `check` must report what `simulate` proves of a single step, and nothing that it disproves. */
import { check, simulate } from '../../../src/index.ts';
import type { Finding, SimulateOptions, Simulation } from '../../../src/index.ts';
import { refKey } from '../../../src/model/document.ts';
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
  const reports = (wanted: string) => findings.some(({ rule, object }) => rule === wanted && object.name === name);
  const stalls = reports('rollout-stalls');
  // Nor are pods that a quota refuses already.
  const refused = !simulation.completes && reports('unschedulable');
  return { 'rollout-stalls': unhealthy || refused || reports('would-not-return') || stalls === !simulation.completes };
}

function drainAgrees(node: string, { dump, findings, simulation }: Evidence) {
  // check leaves a dead node undrained.
  if (dump.find(({ metadata }) => metadata.name === node)!.status.conditions[0].status !== 'True') return {};
  const reports = (rule: string) => findings.some((finding) => finding.rule === rule && finding.nodes.includes(node));
  const strands = simulation.findings.some(({ rule }) => rule === 'drain-strands');
  return {
    'drain-blocked': reports('drain-blocked') === !simulation.completes,
    'drain-strands': !simulation.completes || reports('would-not-return') || reports('drain-strands') === strands,
  };
}

const shortfallsIn = ({ findings }: Simulation) => findings.filter(({ rule }) => rule === 'no-failover-room');
const sameObject = (a: Finding, b: Finding) => refKey(a.object) === refKey(b.object);

function withVastNodes(dump: KubeObject[]) {
  return dump.map((object) => {
    if (object.kind !== 'Node') return object;
    const vast = Object.fromEntries(Object.keys(object.status.allocatable).map((name) => [name, '1T']));
    return { ...object, status: { ...object.status, allocatable: vast } };
  });
}

/** The workloads that the loss leaves Pending for lack of capacity alone: on vast nodes they are all scheduled. */
function lackingCapacity(lose: string, { dump, simulation }: Evidence) {
  const short = shortfallsIn(simulation).filter(({ severity }) => severity !== 'note');
  if (short.length === 0) return [];
  const roomy = simulate(inputOf(withVastNodes(dump)), { disruptions: [{ lose }] });
  if (roomy.certainty !== 'always') return [];
  return short.filter((each) => !shortfallsIn(roomy).some((other) => sameObject(each, other)));
}

export function lossAgrees(lose: string, evidence: Evidence) {
  const reported = evidence.findings.filter(({ rule }) => rule === 'no-failover-room');
  const [key, zone] = lose.split('=');
  const lost = evidence.dump.filter(
    ({ kind, metadata }) => kind === 'Node' && (zone ? metadata.labels?.[key!] === zone : metadata.name === lose),
  );
  const short = shortfallsIn(evidence.simulation).filter(({ severity }) => severity !== 'note');
  const named = reported.filter(({ message }) => message.includes(`Losing ${lose} `));
  // check does not lose what is dead already, or the whole cluster.
  const tried =
    lost.some(({ status }) => status.conditions[0].status === 'True') &&
    lost.length < evidence.dump.filter(({ kind }) => kind === 'Node').length;
  const lacking = tried ? lackingCapacity(lose, evidence) : [];
  return {
    'no-failover-room, which only check reports': named.every((each) => short.some((other) => sameObject(each, other))),
    'no-failover-room, which only simulate reports': lacking.every((each) =>
      reported.some((other) => sameObject(each, other)),
    ),
  };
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
