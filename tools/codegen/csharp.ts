import { clientSpec, mapValues, type RecordSpec, type SchemaSpec } from '../../lib/schema/spec.ts';
import { literal, Names } from './csharp-names.ts';
import { block, type CsField, type Lines, PAYLOAD_MEMBERS, receivedClass, recordOf, Types } from './csharp-types.ts';

const OWN_TYPES = [
  'FromValue',
  'GameChoices',
  'GameClient',
  'GameEvents',
  'GameInput',
  'GameSchema',
  'JoinParams',
  'PredictedSelf',
];
const ENTITY_MEMBERS = ['Id', 'Kind', 'X', 'Y', 'Z', 'Field', 'ReadSlot', 'WriteSlot'];
/** An entity's slots are in this order. */
const AUDIENCES = [undefined, 'owner', 'shared'];
const TASK = 'Threading::Tasks.Task';

type Named<More = object> = { key: string; name: string; fields: CsField[] } & More;

/** What clients see of a schema, and the defaults of those fields, which a client shows when a world lacks one. */
export function builtInSpec(spec: SchemaSpec): SchemaSpec {
  const visible = clientSpec(spec);
  const withDefaults = (section: 'entities' | 'keyed'): Record<string, RecordSpec> =>
    mapValues(visible[section]!, (fields, kind) =>
      mapValues(fields, (field, name) => ({ ...field, default: spec[section]![kind][name].default })),
    );
  return { ...visible, entities: withDefaults('entities'), ...(visible.keyed && { keyed: withDefaults('keyed') }) };
}

/** One C# file with a game's types. It names others by `alias::`, which no name of the game's can hide. */
export function generateCsharp(whole: SchemaSpec, namespace: string): string {
  const spec = builtInSpec(whole);
  const names = new Names(OWN_TYPES);
  const types = new Types(names);
  const named = (section: Record<string, RecordSpec>, suffix = ''): Named[] =>
    Object.keys(section)
      .map((key) => ({ key, name: names.member(key, suffix) }))
      .map((each) => ({ ...each, fields: types.fieldsOf(section[each.key], each.name) }));

  const kinds = named({ ...spec.entities, ...spec.keyed }).map((kind) => ({
    ...kind,
    fields: AUDIENCES.flatMap((audience) => kind.fields.filter((field) => field.spec.audience === audience)),
  }));
  const avatar = kinds.find(({ key }) => key === spec.avatar)!;
  const [commands, results] = [named(spec.commands, 'Command'), named(spec.results, 'Result')];
  const events = named(spec.events, 'Event');
  const declarations = [
    clientClass(avatar, commands, results),
    ...kinds.map((kind) => entityClass(kind, !Object.hasOwn(spec.entities, kind.key))),
    predictedClass(avatar.fields),
    inputClass(types.fieldsOf(spec.input, 'Input')),
    sentClass('JoinParams', types.fieldsOf(spec.params, 'Join'), [
      'public static implicit operator Sdk::Value(Own::JoinParams given) => given.ToValue();',
    ]),
    ...commands.map(({ name, fields }) => sentClass(name, fields)),
    ...[...results, ...events].map(({ name, fields }) => receivedClass(name, fields)),
    eventsClass(events),
    ...types.declarations,
    block('internal static class GameChoices', types.choices),
    schemaClass(spec, whole.version, kinds),
  ];
  return [
    '#nullable enable',
    '// A name of the game may hide one that is internal to the SDK, and nothing here has a comment.',
    '#pragma warning disable CS0108, CS1591',
    'using Sdk = Shardless;',
    `using Own = ${namespace};`,
    'using Sys = System;',
    'using Generic = System.Collections.Generic;',
    'using Threading = System.Threading;',
    '',
    ...block(`namespace ${namespace}`, ...declarations),
    '',
  ].join('\n');
}

function clientClass(avatar: Named, commands: Named[], results: Named[]): Lines {
  const members = new Names(['ConnectAsync', 'CommandAsync']);
  const options = 'Sdk::ClientOptions? options = null';
  return block(
    'public sealed partial class GameClient : Sdk::Client',
    [
      `public GameClient(string url, ${options}) : this(new[] { url }, options) { }`,
      `public GameClient(Generic::IEnumerable<string> urls, ${options})`,
      '    : base(urls, options, new Own::GameSchema(), new Own::GameInput(), new Own::GameEvents(), new Own::GameEvents()) { }',
    ],
    [
      [avatar.name, 'Self'],
      ['GameInput', 'Input'],
      ['GameEvents', 'Events'],
      ['GameEvents', 'DrawnEvents'],
    ].map(([type, name]) => `public new Own::${type} ${name} => (Own::${type})base.${name};`),
    [
      'public void Predict(Sys::Action<Own::PredictedSelf, Own::GameInput, double> move) =>',
      '    Predict(new Own::PredictedSelf(), new Own::GameInput(), move);',
    ],
    ...commands.map((command) =>
      commandMethods(
        members.member(command.key, 'Async'),
        command,
        results.find(({ key }) => key === command.key),
      ),
    ),
  );
}

/** One takes the fields that have no default, and one a payload with any. */
function commandMethods(method: string, { key, name, fields }: Named, result: Named | undefined): Lines {
  const scope = new Names(['cancellation']);
  const needed = fields.filter(({ spec }) => spec.default === undefined);
  const parameters = needed.map((field) => scope.parameter(field.key));
  const declare = (signature: string[], payload: string): Lines => {
    const call = `CommandAsync(${literal(key)}, ${payload}, cancellation)`;
    const list = [...signature, 'Threading::CancellationToken cancellation = default'].join(', ');
    return result
      ? [
          `public ${TASK}<Own::${result.name}> ${method}(${list}) =>`,
          `    Typed(${call}, Own::${result.name}.FromValue);`,
        ]
      : [`public ${TASK} ${method}(${list}) =>`, `    ${call};`];
  };
  return [
    ...declare(
      needed.map((field, i) => `${field.name} ${parameters[i]}`),
      recordOf(needed, parameters),
    ),
    ...declare([`Own::${name} command`], 'command.ToValue()'),
  ];
}

function entityClass({ name, fields }: Named, isKeyed: boolean): Lines {
  const scope = new Names([name, ...ENTITY_MEMBERS, ...(isKeyed ? ['Key'] : [])]);
  const members = fields.map(({ key }) => scope.member(key));
  return block(
    `public sealed partial class ${name} : Sdk::${isKeyed ? 'KeyedEntity' : 'Entity'}`,
    [`internal ${name}() { }`],
    fields.map((field, slot) => `public ${field.name} ${members[slot]} => ${field.read(`ReadSlot(${slot})`)};`),
    block(
      `public static class ${name === 'Field' ? 'Field_1' : 'Field'}`,
      fields.map(({ key }, slot) => `public const string ${members[slot]} = ${literal(key)};`),
    ),
  );
}

function property(field: CsField, name: string, read: string, write: (value: string) => string): string {
  const setter = field.spec.type === 'map' ? '' : ` set => ${write(field.write('value'))};`;
  return `public ${field.name} ${name} { get => ${field.read(read)};${setter} }`;
}

function predictedClass(fields: CsField[]): Lines {
  const members = new Names(['PredictedSelf', ...ENTITY_MEMBERS]);
  return block(
    'public sealed partial class PredictedSelf : Sdk::PredictedAvatar',
    fields.map((field, slot) =>
      property(field, members.member(field.key), `ReadSlot(${slot})`, (value) => `WriteSlot(${slot}, ${value})`),
    ),
  );
}

function inputClass(fields: CsField[]): Lines {
  const members = new Names(['GameInput']);
  return block(
    'public sealed partial class GameInput : Sdk::InputFields',
    fields.map((field) => {
      const place = `this[${literal(field.key)}]`;
      return property(field, members.member(field.key), place, (value) => `${place} = ${value}`);
    }),
  );
}

/** It holds only what has been set, so that the rest takes the world's default. */
function sentClass(name: string, fields: CsField[], more: Lines = []): Lines {
  const members = new Names([name, ...PAYLOAD_MEMBERS]);
  return block(
    `public sealed partial class ${name} : Sdk::Payload`,
    [`public ${name}() : base(Sdk::Value.Record()) { }`],
    fields.map((field) => {
      const key = literal(field.key);
      return property(field, members.member(field.key), `ReadField(${key})`, (value) => `WriteField(${key}, ${value})`);
    }),
    more,
  );
}

function eventsClass(events: Named[]): Lines {
  const scope = new Names(['GameEvents', 'Received', 'RaiseEach', 'RaiseTyped']);
  const members = events.map(({ key }) => scope.member(key));
  return block(
    'public sealed partial class GameEvents : Sdk::EventSource',
    events.map(({ name }, i) => `public event Sys::Action<Own::${name}, Sdk::Sender>? ${members[i]};`),
    block(
      'protected override void RaiseTyped(string name, Sdk::Value payload, Sdk::Sender sender)',
      events.map(
        ({ key, name }, i) =>
          `if (name == ${literal(key)}) RaiseEach(this.${members[i]}, Own::${name}.FromValue(payload), sender);`,
      ),
    ),
  );
}

function schemaClass(spec: SchemaSpec, version: number, kinds: Named[]): Lines {
  return block(
    'internal sealed class GameSchema : Sdk::ClientSchema',
    [`public GameSchema() : base(${literal(JSON.stringify(spec))}, ${version}) { }`],
    block('protected override Sdk::Entity? NewEntity(string kind)', [
      ...kinds.map(({ key, name }) => `if (kind == ${literal(key)}) return new Own::${name}();`),
      'return null;',
    ]),
  );
}
