// Objects whose pods do not come back, or do not go.
import { workload } from './objects.ts';

export const FINALIZER = 'example.com/cleanup';
export const onDisruption = (action: string) => ({
  podFailurePolicy: { rules: [{ action, onPodConditions: [{ type: 'DisruptionTarget' }] }] },
});

/** `pod` is the pod's spec, and `more` the Job's own. */
export function job(name: string, parallelism: number, more = {}, pod = {}): any {
  const { metadata, spec } = workload('Job', name, undefined, { restartPolicy: 'Never', ...pod });
  return { apiVersion: 'batch/v1', kind: 'Job', metadata, spec: { parallelism, template: spec.template, ...more } };
}

/** The pod, deleted and kept by a finalizer. */
export function held(pod: any, phase = 'Running', finalizers = [FINALIZER]) {
  const metadata = { ...pod.metadata, finalizers, deletionTimestamp: '2026-01-01T00:00:00Z' };
  return { ...pod, metadata, status: { phase } };
}

/** A fail-closed webhook on every pod, served by the pods of `app`. */
export function webhookServedBy(app: string, more = {}) {
  const webhook = {
    name: `${app}.example.com`,
    clientConfig: { service: { namespace: 'default', name: app } },
    rules: [{ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] }],
    ...more,
  };
  return [
    { apiVersion: 'v1', kind: 'Service', metadata: { name: app, namespace: 'default' }, spec: { selector: { app } } },
    {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
      metadata: { name: app },
      webhooks: [webhook],
    },
  ];
}
