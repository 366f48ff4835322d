import { etcdNodes, majority } from '../control-plane/etcd-quorum.ts';
import { unique } from '../model/collections.ts';
import { CLUSTER_REF, isExported } from '../model/document.ts';
import { clusterConfig } from '../platforms/openshift/config.ts';
import { agentConfigIn, installConfigsIn } from '../platforms/openshift/installer/install-config.ts';
import { installFaults } from '../platforms/openshift/installer/install-rules.ts';
import { countFaults, fault, latencyFaults, sizeFaults, supportFaults } from '../platforms/topology/faults.ts';
import type { Fault } from '../platforms/topology/faults.ts';
import type { Rule, RuleContext } from './shared/rule.ts';

function* membershipFaults({ world, platform }: RuleContext): Generator<Fault> {
  const members = etcdNodes(world);
  const { length } = members;
  // `quorum-lost` reports two members in a dump, which may be what is left of three.
  if (length === 0 || length % 2 === 1 || world.hooks.fenced || (length === 2 && !platform.design)) return;
  yield fault(
    `etcd has an even number of members: a majority of ${length} is ${majority(length)}, so they survive no more losses than ${length - 1} would.`,
    length === 2 ? 'Add a third member, which can be an arbiter.' : `Run ${length - 1} or ${length + 1} members.`,
    // A running cluster has one extra while a member is being replaced.
    members.some(({ document }) => isExported(document.object)) ? 'warning' : 'error',
  );
}

function* faultsOf(context: RuleContext): Generator<Fault> {
  const { documents, platform } = context;
  const { design, version } = platform;
  const [install] = installConfigsIn(documents);
  if (install) yield* installFaults(install.object, agentConfigIn(documents)?.object);
  else if (design) yield* countFaults(design);
  yield* membershipFaults(context);
  if (!design) return;
  if (platform.name === 'OpenShift') yield* [...supportFaults(design, version), ...sizeFaults(design, version)];
  yield* latencyFaults(design, clusterConfig(documents).etcdProfile);
}

export const topologyInvalid: Rule = {
  name: 'topology-invalid',
  severity: 'error',
  summary: 'The installer or etcd rejects this topology, or it is too small or too slow',
  needs: 'objects',
  *check(context) {
    const faults = [...faultsOf(context)].sort(
      (a, b) => Number(b.severity === 'error') - Number(a.severity === 'error'),
    );
    if (!faults[0]) return;
    // There is one finding for the cluster, so it has to hold every fault.
    yield {
      about: { ref: CLUSTER_REF, source: (context.platform.design ?? etcdNodes(context.world)[0]!.document).source },
      severity: faults[0].severity,
      certainty: 'always',
      message: unique(faults.map(({ message }) => message)).join(' '),
      remedy: unique(faults.map(({ remedy }) => remedy)).join(' '),
    };
  },
};
