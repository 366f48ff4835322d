import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { schemaFiles } from '../scripts/schemas.ts';
import { stowage } from './support/cli.ts';

test('schemas/ is up to date: run `npm run schemas`', () => {
  for (const [file, text] of Object.entries(schemaFiles())) expect(readFileSync(file, 'utf8'), file).toBe(text);
});

test.each([
  ['report', 'check examples/shop examples/shop-change.yaml'],
  ['shapes-report', 'check examples/shop/workloads.yaml --topology single --topology arbiter'],
  ['plan', 'plan examples/incidents/09-tainted-spread-domain.yaml'],
  ['plan', 'plan --topology arbiter'],
  ['explanation', 'explain examples/shop'],
  ['simulation', 'simulate examples/shop --lose worker-a'],
  ['upgrade', 'simulate examples/shop --upgrade'],
  ['machine-plan', 'machines examples/machines/balanced.yaml --rollout'],
  ['sizing', 'size examples/shop --pool worker'],
  ['fix-plan', 'fix examples/shop examples/shop-change.yaml'],
])('%s fits the output of %s', (name, command) => {
  const validate = new Ajv({ allowUnionTypes: true }).compile(JSON.parse(readFileSync(`schemas/${name}.json`, 'utf8')));
  validate(stowage([...command.split(' '), '-o', 'json']).json());
  expect(validate.errors).toBeNull();
});
