import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { check, load, simulate } from '../src/index.ts';
import { incidentFile, STORIES } from './cluster/support/incidents.ts';

/** The finding, and what its message and remedy must say between them. */
const EXPECTED: Record<string, [finding: string, words: RegExp]> = {
  '01-budget-of-one': ['error drain-blocked gateway', /needs 1 healthy pod and has 1.*maxUnavailable: 1.*2 replicas/],
  '02-two-budgets': ['error drain-blocked resolver', /resolver and records.*Narrow/],
  '03-unready-pods': ['error drain-blocked api', /has 0.*AlwaysAllow/],
  '04-second-drain': ['note drain-strands router', /443.*default\/router then allows 0 disruptions/],
  '05-returns-to-cordon': ['warning drain-loops operator', /w1.*scores best.*by key/],
  '05-returns-to-cordon-noschedule': ['warning drain-loops operator', /w1.*scores best.*by key/],
  '06-stays-on-dead-node': ['warning never-evicted attacher', /never replaced.*tolerationSeconds/],
  '07-anti-affinity-rollout': ['error rollout-stalls proxy', /3 old.*1 Pending.*maxUnavailable: 1/],
  '08-host-port-rollout': ['error rollout-stalls network-operator', /9104.*maxSurge: 0/],
  '09-tainted-spread-domain': ['error unschedulable web', /4 of 7.*cp1 has 0.*nodeTaintsPolicy: Honor/],
  '10-cordoned-spread-domain': ['error drain-blocked web', /stays Pending.*nodeTaintsPolicy: Honor/],
  '11-rollout-empties-zone': ['warning ineffective-spread web', /all 3 replicas.*pod-template-hash/],
  '12-dns-on-first-node': ['warning outage dns', /on w1.*5 min.*required.*evict one/],
  '13-spread-over-one-zone': ['warning ineffective-spread portal', /one domain.*minDomains: 2/],
  '14-anti-affinity-matches-nothing': ['warning ineffective-spread metrics', /own pods.*3 domains/],
  '15-zonal-volume': ['warning drain-strands db', /down.*zone=a.*Add a node/],
  '16-storage-plugin-missing': ['warning daemonset-gap disk-plugin', /w2.*would not be recreated.*1 pod.*tolerations/],
  '17-daemonset-on-full-node': ['warning daemonset-gap log-agent', /w1.*50m short.*higher priority/],
  '18-control-plane-in-two-zones': ['error quorum-lost cluster', /zone a.*1 of 3.*2 needed.*three zones/],
  '20-webhook-blocks-itself': ['error webhook-deadlock guard', /its own pods.*Exempt the namespace/],
  '21-label-removed': ['error would-not-return reflector', /master.*nodeSelector.*tolerate .*control-plane/],
};

test('each example has an expectation and a twin', () => {
  const files = readdirSync('examples/incidents').filter((file) => file.endsWith('.yaml'));
  expect(files.sort()).toEqual(
    Object.keys(EXPECTED)
      .flatMap((name) => [`${name}.fixed.yaml`, `${name}.yaml`])
      .sort(),
  );
});

describe.each(Object.entries(EXPECTED))('check on %s', (name, [finding, words]) => {
  test(`reports ${finding}`, async () => {
    const { findings } = check(await load([incidentFile(name)]));
    const said = findings.map(({ severity, rule, object, message, remedy }) => [
      `${severity} ${rule} ${object.name}`,
      `${message} ${remedy}`,
    ]);
    expect(Object.fromEntries(said)).toMatchObject({ [finding]: expect.stringMatching(words) });
  });

  test('is quiet once it is fixed', async () => {
    const { findings } = check(await load([incidentFile(name, true)]));
    expect(findings.filter(({ severity }) => severity !== 'note')).toEqual([]);
  });
});

describe.each(STORIES)('simulate on $name', ({ name, disruptions, rollout, ...verdicts }) => {
  test.each(['broken', 'fixed'] as const)('ends as the real controllers do, %s', async (form) => {
    const input = await load([incidentFile(name, form === 'fixed')]);
    const { completes, pendingAfter, certainty } = simulate(input, { disruptions, rollout });
    expect([completes, pendingAfter, certainty]).toEqual([...verdicts[form], 'always']);
  });
});
