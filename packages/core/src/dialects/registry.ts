import type { Switches } from "../needs/needs.js";
import { chat } from "./chat.js";
import type { Dialect } from "./dialect.js";
import { responses } from "./responses.js";

const DIALECTS: readonly Dialect[] = [responses, chat];

/** The dialect that a backend with these needs is served in. */
export const dialectFor = (needs: readonly Switches[]): Dialect =>
  DIALECTS.findLast(({ name }) => needs.some(({ dialect }) => dialect === name)) ?? responses;
