import { render } from '../../src/commands/render.ts';
import { parse, plan } from '../../src/index.ts';
import { inputOf } from '../support/objects.ts';

export const H = 'hypershift.openshift.io/';
export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';

export const taint = (key: string, value?: string, effect = 'NoSchedule') => ({ key, value, effect });
export const isIn = (key: string, ...values: string[]) => ({ key, operator: 'In', values });

/** `app` narrows it to one workload, and `nodes` is a map of labels. */
export function placement(name: string, { app, namespaces = ['default'], nodes, ...spec }: any) {
  const workloads = { namespaces, selector: app && { matchLabels: { app } } };
  const selector = nodes && (nodes.matchExpressions ? nodes : { matchLabels: nodes });
  return {
    apiVersion: 'stowage.dev/v1',
    kind: 'Placement',
    metadata: { name },
    spec: { workloads, nodes: selector, ...spec },
  };
}

export function hostedCluster(name: string, spec = {}, annotations = {}) {
  return {
    apiVersion: `${H}v1beta1`,
    kind: 'HostedCluster',
    metadata: { name, namespace: 'clusters', annotations },
    spec: { platform: { type: 'AWS' }, ...spec },
  };
}

export function inNamespace(namespace: string, object: any) {
  return { ...object, metadata: { ...object.metadata, namespace } };
}

function once(objects: any[]) {
  return render(
    parse(JSON.stringify({ kind: 'List', apiVersion: 'v1', items: objects.flat(3) }), { keepOriginals: true }),
  );
}

/** Renders, and makes sure that rendering again changes nothing. */
export function rendered(objects: any[]) {
  const { objects: all, notices } = once(objects);
  if (JSON.stringify(once(all).objects) !== JSON.stringify(all)) throw new Error('a second render changed the output');
  const get = (kind: string, name: string): any =>
    all.find((each: any) => each.kind === kind && each.metadata.name === name);
  return {
    all: all as any[],
    notices,
    get,
    pod: (name: string, kind = 'Deployment') => get(kind, name).spec.template.spec,
  };
}

/** The sorted nodes of each pod of a workload. */
export function nodesOf(objects: any[], name: string, options = {}) {
  return plan(inputOf(objects), options)
    .pods.filter(({ owner }) => owner.name === name)
    .map(({ node }) => node ?? 'Pending')
    .sort();
}
