// The single replicas on which much else depends, so that their notes come first.
import { memo } from '../../model/collections.ts';
import type { Documents } from '../../model/document.ts';
import type { KubeObject, Labels } from '../../model/objects.ts';
import { podLabelsOf, podSpecOf, type Workload } from '../../model/pod.ts';
import { hasLabels } from '../../model/selector.ts';
import { failsClosed, webhookConfigurationsIn } from '../../model/webhook.ts';
import type { World } from '../../control-plane/world.ts';
import type { RuleContext } from './rule.ts';

const INGRESS_IMAGE =
  /(^|\/)(ingress-nginx\/controller|nginx-ingress[\w-]*|traefik|haproxy-ingress|kubernetes-ingress|haproxy-router|kong|emissary)([:@]|$)/;
const INGRESS_NAME = /^(router-default|.*ingress-?gateway|.*ingress-nginx-controller|traefik)$/;

/** By namespace, the selector of each Service behind a fail-closed webhook. */
function webhookServices(documents: Documents): Map<string, { webhook: string; selector: Labels }[]> {
  const found = new Map<string, { webhook: string; selector: Labels }[]>();
  for (const { object } of webhookConfigurationsIn(documents))
    for (const { name = '', clientConfig } of failsClosed(object)) {
      const { namespace = '', name: service } = clientConfig?.service ?? {};
      const { selector } =
        documents.named<KubeObject<{ selector?: Labels }>>('Service', '', namespace, service)?.object.spec ?? {};
      if (selector) memo(found, namespace, () => []).push({ webhook: name, selector });
    }
  return found;
}

function ingressesOf({ cluster }: World): Workload[] {
  return cluster.workloads.filter(
    (each) =>
      !each.controller.runsToCompletion &&
      (INGRESS_NAME.test(each.ref.name) ||
        podSpecOf(each).containers?.some(({ image = '' }) => INGRESS_IMAGE.test(image))),
  );
}

/** What else stops with the workload, as a sentence. */
export function stakeIn({ world, documents }: RuleContext, workload: Workload): string | undefined {
  const services = documents.derived(webhookServices).get(workload.ref.namespace);
  const served = services?.find(({ selector }) => hasLabels(selector, podLabelsOf(workload)));
  if (served)
    return `It serves the fail-closed webhook ${served.webhook}, so the API server refuses all that the webhook covers meanwhile.`;
  const [only, other] = world.derived(ingressesOf);
  return only === workload && !other
    ? 'It is the only ingress, so no traffic enters the cluster meanwhile.'
    : undefined;
}
