// Workload partitioning: the platform's pods run on reserved CPUs, and admission takes away their CPU requests.
import type { Container, PodSpec } from '../../model/objects.ts';
import { sameValue } from '../../model/patch.ts';

/** The add-ons' namespaces also start with openshift-, and their operands are not partitioned. */
const ADD_ON = /^openshift-(storage|lvm-storage|logging|cnv|gitops|pipelines|operators|adp|user-workload-monitoring)/;

function isGuaranteed({ resources: { requests, limits } = {} }: Container): boolean {
  return ['cpu', 'memory'].every(
    (name) => limits?.[name] !== undefined && sameValue(requests?.[name] ?? limits[name], limits[name]),
  );
}

function withoutCpu(container: Container): Container {
  const { cpu: _cpu, ...requests } = container.resources?.requests ?? {};
  return container.resources?.limits?.['cpu'] === undefined
    ? { ...container, resources: { ...container.resources, requests } }
    : container;
}

export function partitioned(namespace: string, spec: PodSpec): PodSpec {
  const { containers = [], initContainers } = spec;
  if (!namespace.startsWith('openshift-') || ADD_ON.test(namespace) || containers.every(isGuaranteed)) return spec;
  if (containers.every(({ resources }) => resources?.requests?.['cpu'] === undefined)) return spec;
  return {
    ...spec,
    containers: containers.map(withoutCpu),
    ...(initContainers && { initContainers: initContainers.map(withoutCpu) }),
  };
}
