// The Share button and its dialog, and the banner for a link that cannot be opened.

import type { JSX, TargetedSubmitEvent } from "preact";
import { useId, useRef, useState } from "preact/hooks";
import { formatError, isExported } from "../compiler";
import { IconButton } from "../widgets/Icon";
import { createLink, linkError, openLink } from "./links";

const hasToken = new URLSearchParams(location.search).has("token");

export function Share(): JSX.Element {
  const [dialog, linkField, titleId] = [
    useRef<HTMLDialogElement>(null),
    useRef<HTMLInputElement>(null),
    useId(),
  ];
  const [link, setLink] = useState("");
  const [status, setStatus] = useState("");

  const openDialog = async (): Promise<void> => {
    setStatus("");
    setLink(await createLink().catch((error: unknown) => (setStatus(formatError(error)), "")));
    dialog.current?.showModal();
  };
  const copyLink = async (): Promise<void> => {
    linkField.current?.select();
    try {
      await navigator.clipboard.writeText(link);
      setStatus("Copied.");
    } catch {
      setStatus(
        "The browser denied access to the clipboard. The link is selected, so copy it with the keyboard.",
      );
    }
  };
  const onSubmit = (event: TargetedSubmitEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const form = event.currentTarget;
    if (!openLink(new FormData(form).get("link") as string)) {
      setStatus("That is not a share link: it has no #share= part.");
      return;
    }
    form.reset();
    dialog.current?.close();
  };

  return (
    <>
      <IconButton icon="link" label="Share" showsLabel onClick={() => void openDialog()} />
      <dialog class="share" ref={dialog} aria-labelledby={titleId}>
        <h2 id={titleId}>Share this program</h2>
        <p class="note">The link holds the program, its input and the open panes. Nothing is uploaded.</p>
        <div class="field">
          <input
            ref={linkField}
            aria-label="Link"
            readOnly
            value={link}
            onFocus={(event) => event.currentTarget.select()}
          />
          <button disabled={!link} onClick={() => void copyLink()}>
            Copy
          </button>
        </div>
        {hasToken && (
          <p class="note">
            This explorer runs on your machine, and the link omits its secret token, so clicking the link will
            not work. To open it, paste it into the Share dialog of any Brolga explorer.
          </p>
        )}
        {!isExported && (
          <form class="field" onSubmit={onSubmit}>
            <input
              name="link"
              aria-label="Link to open"
              placeholder="Paste a link from any explorer"
              autocomplete="off"
            />
            <button>Open</button>
          </form>
        )}
        <p role="status">{status}</p>
        <IconButton icon="close" label="Close dialog" onClick={() => dialog.current?.close()} />
      </dialog>
    </>
  );
}

export function LinkErrorBanner(): JSX.Element | null {
  if (linkError.value === null) return null;
  return (
    <div class="banner">
      <p role="alert">{linkError.value}</p>
      <IconButton icon="close" label="Dismiss" onClick={() => (linkError.value = null)} />
    </div>
  );
}
