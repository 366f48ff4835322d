import { describe, expect, test } from 'vitest';
import { check, load } from '../../src/index.ts';
import { verdict } from '../../src/report/text/check.ts';
import { SHARED, shared } from '../support/shared.ts';

describe.skipIf(!SHARED)('real files', () => {
  test.each([
    [
      'aws',
      [
        'error quorum-lost cluster',
        'error tolerates-cordon cluster-version-operator',
        'warning outage csi-snapshot-controller',
        'warning outage csi-snapshot-webhook',
      ],
    ],
    ['metal', ['warning outage k8s', 'warning outage main']],
  ])('the %s must-gather has exactly its real faults', async (name, expected) => {
    const report = check(await load([shared(`samples/clusters/openshift-${name}-must-gather`)]));
    const alarms = report.findings.filter(({ severity }) => severity !== 'note');
    expect(alarms.map(({ severity, rule, object }) => `${severity} ${rule} ${object.name}`)).toEqual(expected);
    expect(verdict(report)).toContain('Application namespaces are missing');
    if (name === 'aws') expect(alarms[0]!.message).toContain('zone us-east-1b');
  });

  test.each([
    ['before-pr-526', true],
    ['after-pr-526', false],
  ])('cluster-version-operator %s tolerates the cordon: %s', async (name, expected) => {
    const { findings } = check(await load([shared(`samples/manifests/cluster-version-operator/${name}`)]));
    expect(findings.some(({ rule }) => rule === 'tolerates-cordon')).toBe(expected);
  });
});
