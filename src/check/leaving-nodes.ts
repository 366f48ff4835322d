// The nodes that a what-if removes are drained first, and that may not end.
import type { Input } from '../model/document.ts';
import { effortOf, type Options, prepare } from '../prepare/prepare.ts';
import { drainBlocked } from '../rules/drain-blocked.ts';
import { podLost } from '../rules/pod-lost.ts';
import { drainsOf } from '../scenario/drain.ts';
import { surelyDrains } from '../verify/bounds/node-changes.ts';
import { STEPS } from '../verify/limits.ts';
import type { Finding } from './findings.ts';
import { simulateScenario } from './simulation.ts';

/** The pods that find no node are left to the check of the smaller cluster. */
export function leavingFindings(input: Input, options: Options): Finding[] {
  const prepared = prepare(input, { ...options, keepsLeaving: true });
  const { world, leaving } = prepared;
  const nodes = leaving.map((name) => world.cluster.node(name)!);
  const scenario = { phases: drainsOf(world, nodes), isDetermined: () => surelyDrains(world, nodes) };
  return simulateScenario(prepared, scenario, effortOf(options, STEPS.check.most))
    .findings.filter(({ rule }) => rule === drainBlocked.name || rule === podLost.name)
    .map((finding) => ({ ...finding, message: `Its node is to be removed. ${finding.message}` }));
}
