// OpenShift's DeploymentConfig, and the Deployments inside an operator's ClusterServiceVersion.
import { CONTROLLERS } from '../../model/controller.ts';
import { fields, flag, integer, list, text } from '../../model/decode.ts';
import { refOf } from '../../model/document.ts';
import type { KubeObject, Labels } from '../../model/objects.ts';
import type { Kind } from '../../model/schema/kind.ts';
import { labels } from '../../model/schema/metadata.ts';
import { defineWorkload, deploymentSpec, rollingUpdate, templatedSpec } from '../../model/schema/workloads.ts';
import type { WorkloadReader } from '../../model/workload-kinds.ts';
import { templated, withMapSelector, workloadIdentity } from '../../model/workload-spec.ts';
import type { Strategy, WorkloadSpec, WrittenSpec } from '../../model/workload-spec.ts';

type ConfigSpec = WrittenSpec & { strategy?: { type?: string; rollingParams?: Partial<Strategy> } };

interface VersionSpec {
  install?: { spec?: { deployments?: { name: string; label?: Labels; spec: WrittenSpec }[] } };
}

function readDeploymentConfig(object: KubeObject): WorkloadSpec[] {
  const written = (object.spec ?? {}) as ConfigSpec;
  const strategy = { type: written.strategy?.type, rollingUpdate: written.strategy?.rollingParams };
  const spec = { ...withMapSelector(written), strategy };
  const workload = templated(workloadIdentity(object), CONTROLLERS.Deployment, spec, ['spec']);
  const paths = { ...workload.paths, rolling: ['spec', 'strategy', 'rollingParams'] };
  return [{ ...workload, paths, revisionLabel: 'deployment' }];
}

function readClusterServiceVersion(object: KubeObject): WorkloadSpec[] {
  const deployments = (object.spec as VersionSpec | undefined)?.install?.spec?.deployments ?? [];
  return deployments.map(({ name, label = {}, spec }, at) => {
    const identity = { ref: { ...refOf(object), kind: 'Deployment', name }, labels: label };
    return templated(identity, CONTROLLERS.Deployment, spec, ['spec', 'install', 'spec', 'deployments', at, 'spec']);
  });
}

export const OPENSHIFT_READERS: WorkloadReader[] = [
  {
    kind: 'DeploymentConfig',
    group: 'apps.openshift.io',
    controller: CONTROLLERS.Deployment,
    makes: 'ReplicationController',
    read: readDeploymentConfig,
  },
  // OLM copies each one into every namespace.
  { kind: 'ClusterServiceVersion', group: 'operators.coreos.com', manifestOnly: true, read: readClusterServiceVersion },
];

const installedDeployments = list(
  fields({ name: text, label: labels, spec: deploymentSpec }, { required: ['name', 'spec'] }),
);

export const OPENSHIFT_WORKLOAD_KINDS: Kind[] = [
  defineWorkload(
    'DeploymentConfig.apps.openshift.io',
    templatedSpec({
      replicas: integer(0),
      selector: labels,
      paused: flag,
      strategy: fields({ type: text, rollingParams: rollingUpdate }),
    }),
  ),
  defineWorkload(
    'ClusterServiceVersion.operators.coreos.com',
    fields({ install: fields({ spec: fields({ deployments: installedDeployments }) }) }, { unknown: 'drop' }),
    fields({ phase: text }),
  ),
];
