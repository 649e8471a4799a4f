import type { Id, NamesWith, OrderedMap, ValueOf, ValuesOf, WritableMap } from './fields.ts';
import type { DefinitionOf, Schema } from './schema.ts';
import type { Audience } from './spec.ts';

type Flat<T> = { [Key in keyof T]: T[Key] } & {};
type Nothing = Record<never, never>;
type Part<S, Key extends string> = DefinitionOf<S> extends { readonly [K in Key]: infer Found } ? Found : Nothing;

export type Kind<S> = keyof Part<S, 'entities'> & string;
export type AvatarKind<S> = Extract<Part<S, 'avatar'>, Kind<S>>;

export type KeyedKind<S> = keyof Part<S, 'keyed'> & string;
export type AnyKind<S> = Kind<S> | KeyedKind<S>;

export type Section = 'commands' | 'results' | 'messages' | 'replies' | 'events' | 'outputs';
export type NameIn<S, In extends Section> = keyof Part<S, In> & string;

/** A payload as its handler gets it. */
export type Received<S, In extends Section, Name extends NameIn<S, In>> = Flat<ValuesOf<Part<S, In>[Name]>>;

/** A payload as its sender writes it: fields with a default may be left out. */
export type Sent<S, In extends Section, Name extends NameIn<S, In>> = WithDefaults<Part<S, In>[Name]>;

type WithDefaults<F> = Flat<
  Omit<ValuesOf<F>, NamesWith<F, { defaulted: true }>> & Partial<Pick<ValuesOf<F>, NamesWith<F, { defaulted: true }>>>
>;

/** A payload argument, which may be left out if it has no required field. */
export type PayloadArgument<P> = Nothing extends P ? [payload?: P] : [payload: P];

export type Result<S, Name> = Name extends NameIn<S, 'results'> ? Received<S, 'results', Name> : void;

export type Reply<S, Name> = Name extends NameIn<S, 'replies'> ? Received<S, 'replies', Name> : Nothing;

export type Params<S> = Flat<ValuesOf<Part<S, 'params'>>>;

/** One tick's input. */
export type Input<S extends Schema> = Flat<ValuesOf<Part<S, 'input'>>>;

type Spaces<S> = Part<S, 'spaces'>;
type InstancedName<S> = {
  [Name in keyof Spaces<S>]: Spaces<S>[Name] extends { readonly instances: object } ? Name : never;
}[keyof Spaces<S>] &
  string;
type SeamlessName<S> = 'world' | Exclude<keyof Spaces<S> & string, InstancedName<S>>;
type Named<Names, Rest> = Names extends unknown ? Flat<{ readonly name: Names } & Rest> : never;

/** A seamless space, or an instance. */
export type Space<S extends Schema> =
  Named<SeamlessName<S>, { readonly key: null }> | Named<InstancedName<S>, { readonly key: string }>;
/** The same as a destination, where a seamless space needs no key. */
export type Destination<S> =
  { readonly name: SeamlessName<S>; readonly key?: null } | { readonly name: InstancedName<S>; readonly key: string };

type Elevated<Each> = Each extends { readonly elevation: unknown } ? true : never;
export type Position<S> = [Elevated<Part<S, 'world'> | Spaces<S>[keyof Spaces<S>]>] extends [never]
  ? { x: number; y: number }
  : { x: number; y: number; z: number };

type FieldsFor<S, K, A extends Audience, F = (Part<S, 'entities'> & Part<S, 'keyed'>)[K & AnyKind<S>]> = {
  -readonly [Name in NamesWith<F, { audience: A }>]: ValueOf<F[Name]>;
};

export type Entity<S, K extends Kind<S>, A extends Audience> = K extends unknown
  ? Flat<{ readonly id: Id; readonly kind: K } & Position<S> & FieldsFor<S, K, A>>
  : never;

/** Names a keyed entity. In a game that has none, nothing is of this type. */
export type KeyAddress<S, K = KeyedKind<S>> = K extends unknown ? { readonly kind: K; readonly key: string } : never;

type Keyed<S, K, A extends Audience> = K extends unknown
  ? Flat<KeyAddress<S, K> & { readonly address: KeyAddress<S, K> } & FieldsFor<S, K, A>>
  : never;

type Writable<E> = { [Name in keyof E]: E[Name] extends OrderedMap<infer K, infer V> ? WritableMap<K, V> : E[Name] };

/** Every field of an entity or a keyed entity. */
export type Whole<S, K> = K extends Kind<S> ? Entity<S, K, Audience> : Keyed<S, K, Audience>;

/** Stands for all the kinds that have a place. Unlike their union, it is known even where the schema is not. */
export interface Placed {
  readonly anyKindWithAPlace: true;
}

type PlacedSelf<S, K extends Kind<S>> = K extends unknown
  ? Flat<{ readonly id: Id; readonly kind: K } & Position<S> & Writable<FieldsFor<S, K, Audience>>>
  : never;

/** An entity as its own rules have it: every field, writable. With no kind, any that has a place. */
export type Self<S extends Schema, K extends AnyKind<S> | Placed = Placed> = K extends Placed
  ? PlacedSelf<S, Kind<S>>
  : K extends Kind<S>
    ? PlacedSelf<S, K>
    : Writable<Keyed<S, K, Audience>>;

/** An entity as its watchers see it: public and shared fields, and no position. */
export type Watched<S extends Schema, K extends AnyKind<S> = AnyKind<S>> = Readonly<
  K extends Kind<S> ? Flat<{ id: Id; kind: K } & FieldsFor<S, K, 'everyone' | 'shared'>> : Keyed<S, K, 'shared'>
>;

/** An entity as others see it: public fields, read-only. */
export type View<S extends Schema, K extends Kind<S> = Kind<S>> = Readonly<Entity<S, K, 'everyone'>>;

/** Any of an entity's fields. The others take their defaults. */
export type SomeFields<S, K extends Kind<S>> = Partial<Flat<Position<S> & FieldsFor<S, K, Audience>>>;

export type SomeKeyedFields<S, K> = Partial<FieldsFor<S, K, Audience>>;

export type SpawnFields<S, K extends Kind<S>> = SomeFields<S, K> & { x: number; y: number };

/** Only a login makes an avatar. */
export type SpawnKind<S> = Exclude<Kind<S>, AvatarKind<S>>;

/** What a message or a watch is for. */
export type Target<S extends Schema = Schema> = Id | { readonly player: string } | KeyAddress<S> | null;

/** Who has sent a message, or emitted an event. */
export type Sender<S> = Id | KeyAddress<S>;
