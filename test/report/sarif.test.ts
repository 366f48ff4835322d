import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder, stowage } from '../support/cli.ts';

const require = createRequire(import.meta.url);
const ajv = new (require('ajv-draft-04'))({ strict: false, unicodeRegExp: false });
require('ajv-formats')(ajv);
const validate = ajv.compile(require('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json'));

const BROKEN = readFileSync('examples/incidents/01-budget-of-one.yaml', 'utf8');

function runOf(args: string[], options = {}) {
  const log = stowage(['check', ...args, '-o', 'sarif'], options).json();
  expect(validate(log) || validate.errors).toBe(true);
  return log.runs[0];
}

test("a result has its rule, a relative encoded path and the object's line", () => {
  const cwd = folder({ 'my apps/a#1.yaml': BROKEN });
  const { tool, results } = runOf([join(cwd, 'my apps')], { cwd });
  const [{ ruleId, ruleIndex, level, locations }] = results;
  expect([ruleId, tool.driver.rules[ruleIndex].id, level]).toEqual(['drain-blocked', 'drain-blocked', 'error']);
  expect(locations[0].physicalLocation).toEqual({
    artifactLocation: { uri: 'my%20apps/a%231.yaml' },
    region: { startLine: BROKEN.split('\n').indexOf('apiVersion: apps/v1') + 1 },
  });
});

test('a fingerprint survives moved lines', () => {
  const [first, moved] = [BROKEN, `\n\n\n${BROKEN}`].map(
    (text) => runOf(['a.yaml'], { cwd: folder({ 'a.yaml': text }) }).results[0],
  );
  expect(moved.partialFingerprints).toEqual(first.partialFingerprints);
  expect(moved.locations).not.toEqual(first.locations);
});

test.each([
  [['--topology', 'two-node']],
  [['examples/shop']],
  [['examples/shop/workloads.yaml', '--topology', 'single,ha']],
])('%j is valid', (args) => {
  expect(runOf(args).invocations[0].executionSuccessful).toBe(true);
});

test('a partial input says so', () => {
  const [{ toolExecutionNotifications }] = runOf(['examples/shop/workloads.yaml']).invocations;
  expect(toolExecutionNotifications[0]).toMatchObject({
    level: 'warning',
    message: { text: expect.stringMatching(/nodes/) },
  });
});
