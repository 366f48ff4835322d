import { daemonsetGap } from './daemonset-gap.ts';
import { drainBlocked } from './drain-blocked.ts';
import { drainLoops } from './drain-loops.ts';
import { drainStrands } from './drain-strands.ts';
import { ineffectiveSpread } from './ineffective-spread.ts';
import { machinesUnbalanced } from './machines-unbalanced.ts';
import { neverEvicted } from './never-evicted.ts';
import { noFailoverRoom } from './no-failover-room.ts';
import { nodePinned } from './node-pinned.ts';
import { notConfined } from './not-confined.ts';
import { notExclusive } from './not-exclusive.ts';
import { onArbiter } from './on-arbiter.ts';
import { outage } from './outage.ts';
import { podLost } from './pod-lost.ts';
import { preempts } from './preempts.ts';
import { quorumLost } from './quorum-lost.ts';
import { requirementViolated } from './requirement-violated.ts';
import { rolloutStalls } from './rollout-stalls.ts';
import type { Rule } from './shared/rule.ts';
import { toleratesCondition } from './tolerates-condition.ts';
import { toleratesCordon } from './tolerates-cordon.ts';
import { toleratesEverything } from './tolerates-everything.ts';
import { topologyInvalid } from './topology-invalid.ts';
import { topologyUnsupported } from './topology-unsupported.ts';
import { unschedulable } from './unschedulable.ts';
import { upgradeBlocked } from './upgrade-blocked.ts';
import { webhookDeadlock } from './webhook-deadlock.ts';
import { wouldNotReturn } from './would-not-return.ts';
import { wrongPlatform } from './wrong-platform.ts';

/** In the order of the report, within one severity. */
export const RULES: readonly Rule[] = [
  requirementViolated,
  unschedulable,
  wouldNotReturn,
  upgradeBlocked,
  drainBlocked,
  drainLoops,
  drainStrands,
  podLost,
  rolloutStalls,
  outage,
  quorumLost,
  noFailoverRoom,
  preempts,
  nodePinned,
  wrongPlatform,
  webhookDeadlock,
  ineffectiveSpread,
  toleratesCordon,
  toleratesEverything,
  neverEvicted,
  toleratesCondition,
  notConfined,
  notExclusive,
  daemonsetGap,
  onArbiter,
  topologyInvalid,
  topologyUnsupported,
  machinesUnbalanced,
];
