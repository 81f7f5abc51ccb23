-- One day's edits: about 1% of the joined rows change, half of them only through their address.
ALTER TABLE crm.customer UPDATE credit = credit + 1, updated_at = now()
WHERE id % 200 = {night:UInt8} SETTINGS mutations_sync = 1;
ALTER TABLE crm.address UPDATE street = concat({night:UInt8}, ' New Street'), updated_at = now()
WHERE id % 200 = {night:UInt8} SETTINGS mutations_sync = 1;
