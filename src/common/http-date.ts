/** Returns epoch milliseconds, or NaN. The asctime form names no time zone, and is UTC (RFC 9110, section 5.6.7). */
export function parseHttpDate(text = ""): number {
  return Date.parse(text.replace(/:\d\d \d{4}$/, "$& GMT"));
}
