bloom-guard:
  guards:
    accounts:
      query: select id from account
    archived:
      query: select id from account
      data-source: archive
