import { expect, it, onTestFinished } from 'vitest';
import { settled } from '../../src/commands/plan.ts';
import { size } from '../../src/size/index.ts';
import { hostedCluster, hostedSite } from '../size/support.ts';
import { inputOf } from '../support/objects.ts';
import { readyNode, startControlPlane, until } from './support/control-plane.ts';

const site = hostedSite({ cpu: 16, memory: '32Gi', pods: 250 });

it('the real scheduler places as many hosted control planes as size counts, and not one more', async () => {
  const more = size(inputOf(site), { fit: 'clusters/blue', survive: 'none' }).count!;
  expect(more).toBe(4);
  const copies = Array.from({ length: more + 1 }, (_, at) => hostedCluster(`copy-${at}`));
  // On nodes with capacity for all, so that every pod is made. Only the pods are taken from it, and not their places.
  const spacious = settled(inputOf([hostedSite({ cpu: 64, memory: '128Gi', pods: 250 }), copies])).world.cluster;
  const pods = [...spacious.pods()].map(({ name, template: { namespace, labels, spec, priority } }) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name, namespace, labels },
    spec: {
      ...spec,
      priority,
      preemptionPolicy: 'Never',
      volumes: undefined,
      containers: spec.containers!.map((each) => ({ ...each, image: 'app:1' })),
    },
  }));

  const plane = await startControlPlane();
  onTestFinished(() => plane.stop());
  const { api } = plane;
  for (const zone of ['a', 'b', 'c']) {
    await api.create(
      readyNode(zone, {
        labels: { 'topology.kubernetes.io/zone': zone },
        allocatable: { cpu: '16', memory: '32Gi', pods: '250' },
      }),
    );
  }
  for (const [name, value] of new Map(pods.map(({ spec }) => [spec.priorityClassName, spec.priority])))
    await api.create({
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name },
      value,
      preemptionPolicy: 'Never',
    });
  for (const name of new Set(pods.map(({ metadata }) => metadata.namespace)))
    await api.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  const isExtra = ({ metadata }: any) => metadata.namespace === `clusters-copy-${more}`;
  const pendingOnceTried = async () => {
    const isTried = ({ spec, status }: any) =>
      spec.nodeName || status.conditions?.some(({ reason }: any) => reason === 'Unschedulable');
    await until(async () => (await api.list('v1', 'Pod')).every(isTried));
    return (await api.list('v1', 'Pod')).filter(({ spec }) => !spec.nodeName);
  };

  for (const pod of pods.filter((each) => !isExtra(each))) await api.create(pod);
  await plane.startScheduler();
  expect(await pendingOnceTried()).toEqual([]);
  for (const pod of pods.filter(isExtra)) await api.create(pod);
  expect((await pendingOnceTried())[0]?.status.conditions[0].message).toContain('Insufficient memory');
});
