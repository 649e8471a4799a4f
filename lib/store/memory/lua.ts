import { createRequire } from 'node:module';
import type { LuaWasm } from 'wasmoon';
import { messageOf } from '../../runtime/errors.ts';
import type { Keyspace, RedisReply } from './keyspace.ts';
import { type LuaApi, LuaStack } from './lua-stack.ts';

/** What Redis gives a script. The host's functions return a result, or nil and an error, which is raised here. */
const ENVIRONMENT = `
local hostCall, encode, decode = ...
local function checked(result, problem)
  if problem then error(problem, 0) end
  return result
end
unpack = table.unpack
redis = { call = function(...) return checked(hostCall(...)) end, pcall = hostCall }
cjson = { encode = function(value) return checked(encode(value)) end, decode = function(text) return checked(decode(text)) end }
local compiled = {}
function run(name, source, keys, list)
  if source then compiled[name] = assert(load(source, '=' .. name)) end
  KEYS, ARGV = keys, list
  return compiled[name]()
end`;

interface Source {
  readonly name: string;
  readonly source: string;
}

let loading: Promise<Lua> | undefined;

/** One Lua machine serves every memory store in a process, since a script keeps nothing from one run to the next. */
export function loadLua(): Promise<Lua> {
  return (loading ??= import('wasmoon').then(async ({ LuaWasm }) => {
    const file = createRequire(import.meta.url).resolve('wasmoon/dist/glue.wasm');
    return new Lua(await LuaWasm.initialize(file));
  }));
}

/** Runs the store's scripts as Redis would. */
export class Lua {
  private readonly api: LuaApi;
  private readonly state: number;
  private readonly stack: LuaStack;
  private readonly compiled = new Set<Source>();
  private keyspace: Keyspace | null = null;

  constructor(private readonly wasm: LuaWasm) {
    const api = (this.api = wasm.module as unknown as LuaApi);
    const state = (this.state = wasm.luaL_newstate());
    const stack = (this.stack = new LuaStack(api, state));
    wasm.luaL_openlibs(state);
    wasm.luaL_loadstring(state, ENVIRONMENT);
    const parameters = (): string[] => Array.from({ length: api._lua_gettop(state) }, (_, i) => stack.readText(i + 1));
    this.pushFunction(() => stack.push(this.keyspace!.call(parameters()), 'false'));
    this.pushFunction(() => stack.push(JSON.stringify(stack.read(1)), 'false'));
    this.pushFunction(() => stack.push(JSON.parse(stack.readText(1)), 'cjson'));
    this.call(3);
  }

  run(script: Source, key: string, list: string[], keyspace: Keyspace): RedisReply {
    // Its first line is for Redis.
    const source = this.compiled.has(script) ? null : script.source.replace(/^#!.*/, '');
    this.keyspace = keyspace;
    this.wasm.lua_getglobal(this.state, 'run');
    for (const parameter of [script.name, source, [key], list]) this.stack.push(parameter, 'false');
    const reply = asReply(this.call(4));
    this.compiled.add(script);
    return reply;
  }

  private call(parameters: number): unknown {
    const failed = this.api._lua_pcallk(this.state, parameters, 1, 0, 0, 0) !== 0;
    const result = this.stack.read(1);
    this.api._lua_settop(this.state, 0);
    if (failed) throw new Error(String(result));
    return result;
  }

  private pushFunction(pushResult: () => void): void {
    const { api, state } = this;
    const callback = (): number => {
      try {
        pushResult();
        return 1;
      } catch (error) {
        api._lua_pushnil(state);
        this.stack.push(messageOf(error), 'false');
        return 2;
      }
    };
    api._lua_pushcclosure(state, api.addFunction(callback, 'ii'), 0);
  }
}

function asReply(value: unknown): RedisReply {
  if (Array.isArray(value)) return value.map(asReply);
  if (typeof value === 'number') return Math.trunc(value);
  return typeof value === 'string' ? value : value === true ? 1 : null;
}
