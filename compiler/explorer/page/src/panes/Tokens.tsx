// The table of tokens.

import type { JSX } from "preact";
import { classifyToken } from "../editor/colours";
import type { Token } from "../protocol";
import { Rows } from "../widgets/Rows";
import { truncateText } from "../widgets/text";

export function Tokens({ tokens }: { tokens: Token[] }): JSX.Element {
  const renderToken = (token: Token): JSX.Element => (
    <>
      <span class="source-position">
        {token.span.line}:{token.span.column}
      </span>
      <span class="kind">{token.kind}</span>
      <span class={classifyToken(token)}>{truncateText(token.text, 200)}</span>
    </>
  );
  return <Rows label="Tokens" rows={tokens} render={renderToken} />;
}
