import {
  createFormatter,
  createParser,
  createProgram,
  DEFAULT_CONFIG,
  SchemaGenerator,
  ts,
} from 'ts-json-schema-generator';
import { OWN_KINDS } from '../src/platforms/kinds.ts';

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
  'shape-sizing': 'ShapeSizing',
  'fleet-report': 'FleetReport',
  'fix-plan': 'FixPlan',
};

function outputGenerator(): SchemaGenerator {
  const config = {
    ...DEFAULT_CONFIG,
    path: 'src/index.ts',
    tsconfig: 'tsconfig.json',
    skipTypeCheck: true,
    additionalProperties: true,
  };
  const program = createProgram(config);
  const checker = program.getTypeChecker();
  const flags = ts.NodeBuilderFlags.NoTruncation | ts.NodeBuilderFlags.InTypeAlias;
  // The generator reads syntax, and cannot follow `ValueOf<typeof spec>`. The compiler writes such a type out for it.
  const parser = createParser(program, config, (parsers) =>
    parsers.addNodeParser({
      supportsNode: (node) =>
        ts.isTypeReferenceNode(node) && ts.isIdentifier(node.typeName) && node.typeName.text === 'ValueOf',
      createType: (node, context) =>
        parser.createType(checker.typeToTypeNode(checker.getTypeAtLocation(node), undefined, flags)!, context),
    }),
  );
  return new SchemaGenerator(program, parser, createFormatter(config), config);
}

/** The text of each file in schemas/. Outputs allow further fields, as later releases may add some. */
export function schemaFiles(): Record<string, string> {
  const generator = outputGenerator();
  const $schema = 'http://json-schema.org/draft-07/schema#';
  const schemas = {
    ...Object.fromEntries(OWN_KINDS.map(({ kind, schema }) => [kind.toLowerCase(), { $schema, ...schema }])),
    ...Object.fromEntries(Object.entries(OUTPUTS).map(([name, type]) => [name, generator.createSchema(type)])),
  };
  return Object.fromEntries(
    Object.entries(schemas).map(([name, schema]) => [
      `schemas/${name}.json`,
      `${JSON.stringify(schema, undefined, 2)}\n`,
    ]),
  );
}
