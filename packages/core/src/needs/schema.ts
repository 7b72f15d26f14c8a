import { z } from "zod";
import type { Switches } from "./needs.js";

export const word = z
  .string({
    error: ({ input }) => (input === undefined ? "expected a value, but it is missing" : undefined),
  })
  .min(1, "expected a value, but it is empty");
export const words = z.array(word).optional();

/** Checks the switches of a user's profile, and of a lesson from the store. */
export const switchesSchema = z.object({
  rules: z
    .array(word.toLowerCase().overwrite((id) => id.replaceAll("_", "-")))
    .optional()
    .describe("The rewrites and repairs that the backend needs."),
  dropTools: z
    .array(word.toLowerCase())
    .optional()
    .describe("Tool types to leave out; `hosted` stands for every built-in type."),
  dropToolFields: words.describe("Members to remove from each tool declaration."),
  dropKeywords: words.describe("JSON Schema keywords to remove."),
  dropFields: words.describe("Request fields to remove, as dotted paths."),
  dropValues: z
    .array(word.regex(/^[^=]+=./, "expected a field and its value, such as reasoning.effort=xhigh"))
    .optional()
    .describe("Values of request fields that the backend refuses, as `path=value`."),
  dropItems: words.describe("Types of input items to send as plain messages."),
  dropItemFields: words.describe("Members to remove from each input item, as dotted paths."),
  dropRoles: z
    .array(word.toLowerCase().regex(/^(system|developer)$/, "expected system or developer"))
    .optional()
    .describe("Roles that the backend refuses: `system`, `developer` or both."),
  dropChatFields: words.describe(
    "Fields to remove from a Chat Completions request, as dotted paths.",
  ),
  setFields: z
    .array(word.regex(/^[^=]+=./s, "expected a field and its value, such as enable_thinking=true"))
    .optional()
    .describe(
      "Fields to add to each request that lacks them, as `path=value`. A value is JSON, or else text.",
    ),
  dialect: z
    .enum(["chat"])
    .optional()
    .describe("`chat` if the backend has only `/chat/completions`."),
  keepItems: words.describe("Item types that `plain-items` leaves alone."),
  maxTools: z.int().min(1).optional().describe("The most tools that the backend takes."),
} satisfies Record<keyof Switches, z.ZodType>);
