import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { PLACEMENT_KIND } from '../../src/placement/placement.ts';
import { inputOf } from '../support/objects.ts';
import { placement } from './support.ts';

const db = (spec: object) => placement('db', { app: 'db', nodes: { pool: 'db' }, mode: 'Require', ...spec });

describe('the schema', () => {
  const validate = new Ajv({ strict: false, validateFormats: false }).compile(PLACEMENT_KIND.schema);
  const everything = {
    exclusive: true,
    replicas: 'PerNode',
    spread: 'Zone',
    profile: 'HostedControlPlane',
    tolerations: [{ key: 'a' }],
  };

  it.each([
    [true, everything],
    [true, { replicas: 0 }],
    [false, { replicas: -1 }],
    [false, { replicas: '2' }],
    [false, { replicas: 1.5 }],
    [false, { mode: 'require' }],
    [false, { spread: 'Rack' }],
    [false, { exclusive: 'true' }],
    [false, { namespaces: [] }],
    [false, { namespaces: ['clusters-*'] }],
    [false, { nodes: { pool: true } }],
  ])('agrees with the decoder: %s for %j', (valid, spec) => {
    const decodes = expect(() => PLACEMENT_KIND.decode(db(spec)));
    (valid ? decodes.not : decodes).toThrow();
    expect(validate(JSON.parse(JSON.stringify(db(spec))))).toBe(valid);
  });

  it.each([
    [{ mode: undefined }, 'needs a mode'],
    [{ nodes: undefined }, 'needs nodes'],
    [{ nodes: undefined, mode: undefined }, 'asks for nothing'],
    [{ exlusive: true }, 'did you mean exclusive'],
  ])('refuses %j', (spec, message) => expect(() => inputOf([db(spec)])).toThrow(message));
});
