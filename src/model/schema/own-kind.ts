// Defines a kind of the stowage.dev group. Its file in schemas/ and its CRD are generated from the result.
import { type Decoder, fields } from '../decode.ts';
import { field, type Field, type JsonSchema } from './field.ts';
import { defineKind, type Kind } from './kind.ts';

/** A column of `kubectl get`, as a CRD's `additionalPrinterColumns` has it. */
export interface PrinterColumn {
  name: string;
  type: 'string' | 'integer' | 'boolean' | 'date';
  jsonPath: string;
  priority?: number;
}

interface OwnKindDefinition {
  description: string;
  spec: Field;
  /** Restricts `metadata.name`. */
  name?: Field<string>;
  /** What the operator writes. It is allowed in a file. */
  status?: Field;
  /** Decodes the part of the status that is read. Without it, none is. */
  readStatus?: Decoder;
  columns?: PrinterColumn[];
}

export interface OwnKind extends Kind {
  /** The JSON Schema of a whole object. */
  schema: JsonSchema;
  hasStatus: boolean;
  columns: PrinterColumn[];
}

export function isOwnKind(kind: Kind): kind is OwnKind {
  return 'schema' in kind;
}

export function defineOwnKind(kind: string, definition: OwnKindDefinition): OwnKind {
  const { description, spec, name, status, readStatus, columns = [] } = definition;
  const checkName =
    name && fields({ metadata: fields({ name: name.decode }, { unknown: 'drop' }) }, { unknown: 'drop' });
  const decoded = defineKind(
    `${kind}.stowage.dev`,
    'Cluster',
    { spec: spec.decode, ...(readStatus && { status: readStatus }) },
    {
      required: name ? ['metadata', 'spec'] : ['spec'],
      ignored: status ? ['status'] : [],
      unknown: 'refuse',
      check: checkName,
    },
  );
  const schema = {
    title: kind,
    description,
    type: 'object',
    required: ['apiVersion', 'kind', 'metadata', 'spec'],
    additionalProperties: false,
    properties: {
      apiVersion: { type: 'string', const: 'stowage.dev/v1' },
      kind: { type: 'string', const: kind },
      metadata: { type: 'object', required: ['name'], properties: { name: (name ?? field.nonEmptyString).schema } },
      spec: spec.schema,
      ...(status && { status: status.schema }),
    },
  };
  return { ...decoded, schema, hasStatus: status !== undefined, columns };
}
