import { createGenerator } from 'ts-json-schema-generator';
import { PLACEMENT_SCHEMA } from '../src/placement/json-schema.ts';
import { TOPOLOGY_SCHEMA } from '../src/platforms/topology/json-schema.ts';

/** The library's type for each `kind` of JSON output. */
const OUTPUTS = {
  report: 'Report',
  'shapes-report': 'ShapesReport',
  plan: 'Plan',
  explanation: 'Explanation',
  simulation: 'Simulation',
  upgrade: 'UpgradeSimulation',
  'machine-plan': 'MachinePlan',
  sizing: 'Sizing',
  'fix-plan': 'FixPlan',
};

/** The text of each file in schemas/. Outputs allow further fields, as later releases may add some. */
export function schemaFiles(): Record<string, string> {
  const generator = createGenerator({
    path: 'src/index.ts',
    tsconfig: 'tsconfig.json',
    skipTypeCheck: true,
    additionalProperties: true,
  });
  const $schema = 'http://json-schema.org/draft-07/schema#';
  const schemas = {
    placement: { $schema, ...PLACEMENT_SCHEMA },
    topology: { $schema, ...TOPOLOGY_SCHEMA },
    ...Object.fromEntries(Object.entries(OUTPUTS).map(([name, type]) => [name, generator.createSchema(type)])),
  };
  return Object.fromEntries(
    Object.entries(schemas).map(([name, schema]) => [
      `schemas/${name}.json`,
      `${JSON.stringify(schema, undefined, 2)}\n`,
    ]),
  );
}
